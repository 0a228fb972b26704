package filter

import (
	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/profile"
)

// stacks returns nil if any stack will do.
func (f Filter) stacks(p *profile.Profile, missing func(error) error) (func(profile.Stack) bool, error) {
	if len(f.Include)+len(f.Exclude) == 0 {
		return nil, nil
	}
	functions := map[string]identity{}
	for leaf := range p.Frames() {
		for _, info := range p.DescribeFrame(leaf) {
			functions[info.Function] = identity{name: info.Function}
		}
	}
	include, err := choose(functions, "function", f.Include, missing)
	if err != nil {
		return nil, err
	}
	// Nothing is amiss if what is not wanted is not there.
	exclude, _ := choose(functions, "function", f.Exclude, func(error) error { return nil })

	type verdict struct{ included, excluded bool }
	frames := map[frame.Frame]verdict{}
	for leaf := range p.Frames() {
		var v verdict
		for _, info := range p.DescribeFrame(leaf) {
			v = verdict{v.included || include != nil && include(info.Function), v.excluded || exclude != nil && exclude(info.Function)}
		}
		frames[leaf] = v
	}
	stacks := map[profile.Stack]verdict{}
	for s := range p.Stacks() {
		callers, leaf := p.SplitStack(s)
		stacks[s] = verdict{stacks[callers].included || frames[leaf].included, stacks[callers].excluded || frames[leaf].excluded}
	}
	return func(s profile.Stack) bool { return (include == nil || stacks[s].included) && !stacks[s].excluded }, nil
}

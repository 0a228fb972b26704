// Package report sums a profile up for people to read.
package report

import (
	"cmp"
	"slices"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/profile"
)

// A Function is where some samples ended.
type Function struct {
	Name, Module string
	Self         float64 // the weight of those samples
}

// Flat returns the weight of all samples, and the functions by their own weight,
// heaviest first.
func Flat(p *profile.Profile) (total float64, functions []Function) {
	leaves := map[frame.Frame]float64{}
	for proc := range p.Processes() {
		for th := range proc.Threads() {
			for s := range th.Samples() {
				if total += s.Weight; s.Stack != (profile.Stack{}) {
					_, leaf := p.SplitStack(s.Stack)
					leaves[leaf] += s.Weight
				}
			}
		}
	}
	self := map[Function]float64{}
	for leaf, weight := range leaves {
		infos := p.DescribeFrame(leaf)
		innermost := infos[len(infos)-1]
		self[Function{Name: innermost.Function, Module: innermost.Module}] += weight
	}
	for f, weight := range self {
		f.Self = weight
		functions = append(functions, f)
	}
	slices.SortFunc(functions, func(a, b Function) int {
		return cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Module, b.Module))
	})
	return total, functions
}

package input

import (
	"fmt"

	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/internal/naming"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/library/debuginfo"
	"github.com/fxprof/fxprof/profile"
)

// chooseMeasure keeps the tracks of one sample type.
func chooseMeasure(p *profile.Profile, name string) (*profile.Profile, error) {
	if name == "" || name == measure.All {
		return p, nil
	}
	var measures []measure.Measure
	for _, g := range measure.Groups(p) {
		measures = append(measures, g.Measure)
	}
	i, err := measure.Choose(measures, name)
	if err != nil {
		return nil, err
	}
	return p.Cut(profile.Selection{Thread: func(th *profile.Thread) bool { return measure.Of(th) == measures[i] }}), nil
}

// AddNames names the addresses of the libraries that are at hand, and are known by
// their ids to be the right ones.
func AddNames(p *profile.Profile, options Options) {
	lookups := naming.Run(p, func(l *naming.Lookup) {
		if l.Info.DebugID != (library.DebugID{}) {
			l.FromFiles(debuginfo.Options{SymbolDirs: options.SymbolDirs})
		}
	})
	named, left := 0, 0
	for _, l := range lookups {
		if l.Explain(options.Explain); l.Answers != nil {
			named += len(l.Addresses)
		} else {
			left += len(l.Addresses)
		}
		if l.Err != nil && p.Options().SymbolicateLater { // otherwise its producer has tried, and said so
			options.Warn(fmt.Sprintf("names are missing in %s: %v", l.Info.Name, l.Err))
		}
	}
	// It is one switch for all libraries. A symbol server gets its chance if most are still to do.
	if o := p.Options(); named > left {
		o.SymbolicateLater = false
		p.SetOptions(o)
	}
}

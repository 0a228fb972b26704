package cli

import (
	"github.com/fxprof/fxprof/internal/naming"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/library/debuginfo"
	"github.com/fxprof/fxprof/profile"
)

// addNames names the addresses of the libraries that are at hand, and are known by
// their ids to be the right ones.
func (s *symbolFlags) addNames(p *profile.Profile) {
	lookups := naming.Run(p, func(l *naming.Lookup) {
		if l.Info.DebugID != (library.DebugID{}) {
			l.FromFiles(debuginfo.Options{SymbolDirs: s.dirs})
		}
	})
	named, left := 0, 0
	for _, l := range lookups {
		l.Explain(s.explain())
		if l.Answers != nil {
			named += len(l.Addresses)
		} else {
			left += len(l.Addresses)
		}
		if l.Err != nil && p.Options().SymbolicateLater { // otherwise its producer has tried, and said so
			sayf("names are missing in %s: %v", l.Info.Name, l.Err)
		}
	}
	// It is one switch for all libraries. A symbol server gets its chance if most are still to do.
	if o := p.Options(); named > left {
		o.SymbolicateLater = false
		p.SetOptions(o)
	}
}

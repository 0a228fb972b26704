package code

import (
	"slices"
	"sync"

	"github.com/fxprof/fxprof/internal/naming"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// Name names the frames that p has from modules, and returns the profile to use in
// p's place. epoch is p's time 0 on the clock of the records. It may run beside the
// Catalog's other methods, but not beside itself.
func (c *Catalog) Name(p *profile.Profile, modules []*Module, epoch int64) *profile.Profile {
	// A library has several sources if its file was released and mapped again.
	sources := map[library.LibraryInfo][]source{}
	for _, m := range modules {
		if !slices.Contains(sources[m.Info], m.source) {
			sources[m.Info] = append(sources[m.Info], m.source)
		}
	}
	var lookups sync.Map
	naming.Run(p, func(asked *naming.Lookup) {
		l := NewLookup(asked.Info, asked.Addresses)
		for _, s := range sources[l.Library] {
			s.name(l)
		}
		asked.Answers = l.Answers
		lookups.Store(l.Library, l)
	})
	for _, info := range p.Libraries() {
		if l, ok := lookups.Load(info); ok {
			c.report(l.(*Lookup))
		}
	}
	return p
}

func (c *Catalog) report(l *Lookup) {
	if c.options.Explain != nil {
		for _, attempt := range l.Tried {
			c.options.Explain(l.Library.Name + ": " + attempt.String())
		}
	}
	if l.Err != nil {
		c.warn(MissingNames, l.Library.Name, l.Err)
	}
}

package code

import (
	"slices"
	"sync"

	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

// Name names the frames that p has from modules, and returns the profile to use in
// p's place. epoch is p's time 0 on the clock of the records. It may run beside the
// Catalog's other methods, but not beside itself.
func (c *Catalog) Name(p *profile.Profile, modules []*Module, epoch int64) *profile.Profile {
	if _, restacked := c.NameInPlace(p, modules, epoch); restacked {
		return p.Cut(profile.Selection{}) // without the stacks that were replaced
	}
	return p
}

// NameInPlace is Name for a caller who holds handles of p. It returns what became
// of each library, and whether any sample got a new stack.
func (c *Catalog) NameInPlace(p *profile.Profile, modules []*Module, epoch int64) (lookups []*Lookup, restacked bool) {
	// A library has several modules if its file was released and mapped again.
	byLibrary := map[library.LibraryInfo][]*Module{}
	for _, m := range modules {
		if !slices.Contains(byLibrary[m.Info], m) {
			byLibrary[m.Info] = append(byLibrary[m.Info], m)
		}
	}
	lookups = NameAll(p, profile.SymbolicateOptions{}, func(l *Lookup) {
		for _, m := range byLibrary[l.Library] {
			l.kind = m.Kind
			m.source.name(l)
		}
	})
	withHistories := map[library.Handle]*Lookup{}
	for _, l := range lookups {
		if l.histories != nil {
			withHistories[l.handle] = l
		}
		c.report(l)
	}
	if len(withHistories) == 0 {
		return lookups, false
	}
	r := newRestacker(p, epoch, withHistories)
	r.run()
	c.adviseOnJIT(lookups, r.unnamed, r.samples)
	return lookups, r.changed
}

// NameAll calls find for each library that has addresses to name, from several
// goroutines, and gives p the answers. It returns the Lookups in p's order.
func NameAll(p *profile.Profile, options profile.SymbolicateOptions, find func(*Lookup)) (lookups []*Lookup) {
	var done sync.Map
	// The only error would be one that find had returned.
	p.SymbolicateAll(options, func(lib library.Handle, info library.LibraryInfo, addresses []uint32) ([]symtab.Resolution, error) {
		l := newLookup(info, addresses)
		l.handle = lib
		find(l)
		done.Store(lib, l)
		return l.Answers, nil
	})
	for lib := range p.Libraries() {
		if l, ok := done.Load(lib); ok {
			lookups = append(lookups, l.(*Lookup))
		}
	}
	return lookups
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

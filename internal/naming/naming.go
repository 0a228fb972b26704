// Package naming gives names to the addresses in a profile, a library on each CPU.
package naming

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/fxprof/fxprof/internal/hexname"
	"github.com/fxprof/fxprof/internal/parallel"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/library/debuginfo"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

// A Lookup is the naming of one library's addresses.
type Lookup struct {
	Info      library.LibraryInfo
	Addresses []uint32 // sorted and distinct

	Answers []symtab.Resolution
	Err     error

	lib   library.Handle
	tried []string // a line for each file
}

// Run calls find for each library that has addresses without names, from several
// goroutines, and gives the answers to the profile. A library that fails costs
// only its own names.
func Run(p *profile.Profile, find func(*Lookup)) []*Lookup {
	lookups := unnamed(p)
	parallel.For(len(lookups), func(i int) error {
		find(lookups[i])
		return nil
	})
	for _, l := range lookups {
		if l.Answers != nil {
			l.Err = cmp.Or(l.Err, p.Symbolicate(l.lib, answered{l}))
		}
	}
	return lookups
}

func unnamed(p *profile.Profile) (lookups []*Lookup) {
	addresses := map[library.Handle][]uint32{}
	for f := range p.Frames() {
		if info := p.DescribeFrame(f)[0]; isUnnamed(info) {
			addresses[info.Library] = append(addresses[info.Library], info.Address)
		}
	}
	for lib, info := range p.Libraries() {
		if hit := addresses[lib]; hit != nil && info.SymbolTable == nil {
			slices.Sort(hit)
			lookups = append(lookups, &Lookup{lib: lib, Info: info, Addresses: slices.Compact(hit)})
		}
	}
	return lookups
}

// isUnnamed reports whether a frame is only an address in a library.
func isUnnamed(f profile.FrameInfo) bool {
	return f.Library != library.Handle{} && f.Symbol.Name == "" && hexname.IsOf(f.Function, uint64(f.Address))
}

// answered is the symtab.Resolver of a Lookup that has run.
type answered struct{ *Lookup }

func (a answered) Resolve(rel []uint32) ([]symtab.Resolution, error) {
	answers := make([]symtab.Resolution, len(rel))
	for i, address := range rel {
		if at, ok := slices.BinarySearch(a.Addresses, address); ok {
			answers[i] = a.Answers[at]
		}
	}
	return answers, nil
}

// Note keeps, for Explain, what became of a file.
func (l *Lookup) Note(path string, err error) {
	switch {
	case err == nil:
		l.tried = append(l.tried, "using "+path)
	case errors.Is(err, fs.ErrNotExist):
		l.tried = append(l.tried, "there is no "+path)
	default:
		l.tried = append(l.tried, err.Error())
	}
}

// Explain tells which files were tried, unless say is nil.
func (l *Lookup) Explain(say func(string)) {
	for _, line := range l.tried {
		if say != nil {
			say(l.Info.Name + ": " + line)
		}
	}
}

// FromFiles answers from the library's file or its debug file. An earlier Err
// stays only if there is neither.
func (l *Lookup) FromFiles(options debuginfo.Options) {
	options.Tried = l.Note
	r, err := debuginfo.Open(l.Info, options)
	if err != nil {
		l.Err = cmp.Or(l.Err, err)
		return
	}
	defer r.Close()
	if l.Answers, l.Err = r.Resolve(l.Addresses); l.Err == nil {
		l.Err = r.Damage()
	}
}

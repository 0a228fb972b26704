package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/fxprof/fxprof/internal/parallel"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/library/debuginfo"
	"github.com/fxprof/fxprof/symtab"
)

// A lookup is the naming of one library's addresses. Once it has run, it is the
// symtab.Resolver that gives its answers to the profile.
type lookup struct {
	lib       library.Handle
	info      library.LibraryInfo
	addresses []uint32 // sorted and distinct

	answers []symtab.Resolution
	tried   []string
	err     error
}

func (l *lookup) Resolve(rel []uint32) ([]symtab.Resolution, error) {
	if !slices.Equal(rel, l.addresses) {
		return nil, errors.New("the profile asks about other addresses than it has")
	}
	return l.answers, nil
}

// symbolicate names the frames of all libraries at once, and closes their files.
// A library that fails costs only its own names.
func (b *Builder) symbolicate() {
	lookups := b.lookups()
	parallel.For(len(lookups), func(i int) error {
		b.run(lookups[i])
		return nil
	})
	for _, l := range lookups {
		for _, line := range l.tried {
			if b.options.Explain != nil {
				b.options.Explain(l.info.Name + ": " + line)
			}
		}
		if l.answers != nil {
			l.err = cmp.Or(l.err, b.profile.Symbolicate(l.lib, l))
		}
		if l.err != nil {
			b.options.Warn(fmt.Sprintf("names are missing in %s: %v", l.info.Name, l.err))
		}
	}
	b.closeBOLT()
	b.binaries.close()
}

func (b *Builder) lookups() (lookups []*lookup) {
	p := b.profile
	addresses := map[library.Handle][]uint32{}
	for f := range p.Frames() {
		info := p.DescribeFrame(f)[0]
		addresses[info.Library] = append(addresses[info.Library], info.Address)
	}
	for lib, info := range p.Libraries() {
		if hit := addresses[lib]; hit != nil && info.SymbolTable == nil {
			slices.Sort(hit)
			lookups = append(lookups, &lookup{lib: lib, info: info, addresses: slices.Compact(hit)})
		}
	}
	return lookups
}

func (l *lookup) note(path string, err error) {
	switch {
	case err == nil:
		l.tried = append(l.tried, "using "+path)
	case errors.Is(err, fs.ErrNotExist):
		l.tried = append(l.tried, "there is no "+path)
	default:
		l.tried = append(l.tried, err.Error())
	}
}

func (b *Builder) run(l *lookup) {
	if region, ok := b.jits[l.lib]; ok {
		// Most programs write no map, and a stray line costs little: neither earns a warning.
		names, err := region.read()
		if l.note(region.name, err); names != nil {
			l.answers, l.err = names.Resolver(region.base).Resolve(l.addresses)
		}
		return
	}
	options := debuginfo.Options{SymbolDirs: b.options.SymbolDirs, Tried: l.note}
	if bin := b.binaries.byHandle[l.lib]; bin != nil {
		if l.err = bin.err; bin.file != nil && !bin.unchanged() {
			l.err = errReplaced
		} else if bin.file != nil {
			options.File, options.Root = bin.file, bin.root
		}
		// Without its headers we had only offsets in the file, which no symbols count from.
		// And only a build id can show that another file is a copy of one that has changed.
		if bin.file == nil || l.err != nil && l.info.CodeID == (library.CodeID{}) {
			return
		}
	}
	r, err := debuginfo.Open(l.info, options)
	if err != nil {
		l.err = cmp.Or(l.err, err)
		return
	}
	defer r.Close()
	if l.answers, l.err = r.Resolve(l.addresses); l.err == nil {
		l.err = r.Damage()
	}
}

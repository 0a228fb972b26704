package recorder

import (
	"fmt"
	"sync"

	"github.com/fxprof/fxprof/internal/naming"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/library/debuginfo"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

func (s *Snapshot) symbolicate(p *profile.Profile) {
	perfMaps := map[*perfMap]func() (*symtab.PerfMap, error){}
	for _, m := range s.modules {
		if m.jit != nil {
			perfMaps[m.jit.perfMap] = sync.OnceValues(m.jit.read)
		}
	}
	lookups := naming.Run(p, func(l *naming.Lookup) {
		switch m := s.modules[l.Info]; {
		case m.jit != nil:
			// Most programs write no map, and a stray line costs little: neither earns a warning.
			names, err := perfMaps[m.jit.perfMap]()
			if l.Note(m.jit.name(), err); names != nil {
				l.Answers, l.Err = names.Resolver(m.jit.base).Resolve(l.Addresses)
			}
		case m.category != kernelCategory:
			s.lookUp(l, m.binary)
		}
	})
	for _, l := range lookups {
		if l.Explain(s.options.Explain); l.Err != nil {
			s.options.Warn(Warning{Kind: MissingNames, Text: fmt.Sprintf("names are missing in %s: %v", l.Info.Name, l.Err)})
		}
	}
}

// lookUp takes a nil binary for the BOLT original, which was never mapped.
func (s *Snapshot) lookUp(l *naming.Lookup, bin *binary) {
	options := debuginfo.Options{SymbolDirs: s.options.SymbolDirs}
	if bin != nil {
		if l.Err = bin.err; bin.file != nil && !bin.unchanged() {
			l.Err = errReplaced
		} else if options.File = bin.file; bin.root != nil {
			options.Root = bin.root.path
		}
		// Without its headers we had only offsets in the file, which no symbols count from.
		// And only a build id can show that another file is a copy of one that has changed.
		if bin.file == nil || l.Err != nil && l.Info.CodeID == (library.CodeID{}) {
			return
		}
	}
	l.FromFiles(options)
}

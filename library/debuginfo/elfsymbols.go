package debuginfo

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ulikunitz/xz"

	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/symtab"
)

// A function is an ELF symbol in executable code.
type function struct {
	name, file  string // the source file is known only for a static one
	start, size uint64
	limit       uint64 // the end of its section, if all the functions there have symbols; else 0
	cost        int    // ranks the names of one function: the lowest is shown
}

func (r *Resolver) symbolTable() *symtab.SymbolTable {
	if r.symbols != nil {
		return r.symbols
	}
	r.note(r.readFunctions())
	all := slices.DeleteFunc(r.functions, func(f function) bool { return f.start-r.base() > math.MaxInt32 })
	slices.SortStableFunc(all, func(a, b function) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.cost, b.cost))
	})
	symbols := make([]symtab.Symbol, 0, len(all))
	var covered uint64 // the end of the symbols so far
	for i, f := range all {
		end := f.start + f.size
		if f.size == 0 && f.start < covered {
			continue // a label inside a function
		} else if f.size == 0 {
			end = r.guessEnd(f, all[i+1:])
		}
		covered, symbols = max(covered, end), append(symbols, r.symbolOf(f.start, end, f.name))
	}
	r.functions, r.symbols = all, symtab.New(symbols)
	return r.symbols
}

// guessEnd is for hand-written code without a size. Its name must not spread to
// a neighbour that has none, so it stops wherever another function is known to start.
func (r *Resolver) guessEnd(f function, later []function) uint64 {
	end := f.limit
	if described, ok := r.frames.Find(f.start); ok {
		end = described.End
	} else if described.End != 0 {
		end = min(end, described.End)
	}
	if i := slices.IndexFunc(later, func(next function) bool { return next.start > f.start }); i >= 0 {
		end = min(end, later[i].start)
	}
	return max(end, f.start+1)
}

// readFunctions collects the symbols of all the library's files.
func (r *Resolver) readFunctions() (err error) {
	defer elffile.Recover(&err)
	add := func(f *elffile.File, read func() ([]elf.Symbol, error), complete bool) {
		symbols, readErr := read()
		if r.functions = appendFunctions(r.functions, f, symbols, complete); !errors.Is(readErr, elf.ErrNoSymbols) {
			err = cmp.Or(err, readErr)
		}
	}
	first := r.files[0]
	for _, f := range r.files {
		add(f, f.Symbols, r.bolt == nil) // BOLT leaves old code behind without its symbols
	}
	if len(r.functions) == 0 {
		mini, miniErr := miniDebugInfo(first)
		if err = cmp.Or(err, miniErr); mini != nil {
			add(mini, mini.Symbols, false)
		}
	}
	if first.Has(".dynsym") {
		add(first, first.DynamicSymbols, false)
	}
	r.functions = append(r.functions, pltStubs(first, r.functions)...)
	return err
}

func appendFunctions(functions []function, f *elffile.File, symbols []elf.Symbol, complete bool) []function {
	var file string
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FILE {
			file = s.Name
		}
		if !isCode(f, s) {
			continue
		}
		name, _, _ := strings.Cut(s.Name, "@") // a version, as in memcpy@@GLIBC_2.14
		fn := function{name: name, start: s.Value, size: s.Size, cost: len(name) - len(strings.TrimLeft(name, "_"))}
		if section := f.Sections[s.Section]; complete {
			fn.limit = section.Addr + section.Size
		}
		if elf.ST_BIND(s.Info) == elf.STB_LOCAL {
			fn.file, fn.cost = file, fn.cost+100
		}
		if s.HasVersion && s.VersionIndex.IsHidden() || name != s.Name && !strings.Contains(s.Name, "@@") {
			fn.cost += 50 // kept for old programs, as cfree is for free
		}
		if elf.ST_TYPE(s.Info) == elf.STT_NOTYPE {
			fn.cost += 1000
		}
		functions = append(functions, fn)
	}
	return functions
}

func isCode(f *elffile.File, s elf.Symbol) bool {
	if s.Name == "" || int(s.Section) >= len(f.Sections) || f.Sections[s.Section].Flags&elf.SHF_EXECINSTR == 0 {
		return false
	}
	switch elf.ST_TYPE(s.Info) {
	case elf.STT_FUNC, elf.STT_GNU_IFUNC:
		return true
	case elf.STT_NOTYPE:
		return s.Name[0] != '$' && !strings.HasPrefix(s.Name, ".L") // ARM's markers, and local labels
	}
	return false
}

// miniDebugInfo returns the small ELF file, with the symbols that .dynsym lacks,
// that Fedora and Android compress into their stripped binaries.
func miniDebugInfo(f *elffile.File) (*elffile.File, error) {
	const limit = 1 << 28
	compressed, err := f.Contents(".gnu_debugdata")
	if compressed == nil {
		return nil, err
	}
	var data []byte
	r, err := xz.NewReader(bytes.NewReader(compressed))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, limit))
	}
	if err != nil || len(data) == limit {
		return nil, fmt.Errorf(".gnu_debugdata is corrupt, or holds more than the limit of %d MiB", limit>>20)
	}
	return elffile.New(bytes.NewReader(data))
}

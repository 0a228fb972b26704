package debuginfo

import (
	"cmp"
	"debug/elf"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/symtab"
)

// readSymbols returns the functions of .symtab, or failing that of .dynsym.
func readSymbols(f *elf.File, base uint64) (*symtab.SymbolTable, error) {
	all, err := f.Symbols()
	complete := err == nil
	if errors.Is(err, elf.ErrNoSymbols) {
		all, err = f.DynamicSymbols()
	}
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(s elf.Symbol) bool { return !isCode(f, s) || s.Value-base > math.MaxInt32 })
	slices.SortStableFunc(all, func(a, b elf.Symbol) int {
		if a.Value != b.Value {
			return cmp.Compare(a.Value, b.Value)
		}
		return cmp.Or(cmp.Compare(b.Size, a.Size), cmp.Compare(aliasCost(a), aliasCost(b)))
	})

	symbols := make([]symtab.Symbol, 0, len(all))
	var covered uint64 // the end of the symbols so far
	for i, s := range all {
		size := s.Size
		if size == 0 && s.Value < covered {
			continue // a label inside a function
		}
		// Hand-written code may have no size. Only in a complete table can we trust
		// that no other function starts before the next symbol.
		if size == 0 && complete {
			size = sizeToNext(f, s, all[i+1:])
		}
		size = min(max(size, 1), math.MaxInt32)
		covered = max(covered, s.Value+size)
		name, _, _ := strings.Cut(s.Name, "@") // a version, as in memcpy@@GLIBC_2.14
		symbols = append(symbols, symtab.Symbol{Address: uint32(s.Value - base), Size: uint32(size), Name: name})
	}
	return symtab.New(symbols), nil
}

func isCode(f *elf.File, s elf.Symbol) bool {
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

// aliasCost ranks the names of one function: the lowest is shown.
func aliasCost(s elf.Symbol) int {
	cost := len(s.Name) - len(strings.TrimLeft(s.Name, "_"))
	if elf.ST_BIND(s.Info) == elf.STB_LOCAL {
		cost += 100
	}
	if elf.ST_TYPE(s.Info) == elf.STT_NOTYPE {
		cost += 1000
	}
	return cost
}

func sizeToNext(f *elf.File, s elf.Symbol, later []elf.Symbol) uint64 {
	section := f.Sections[s.Section]
	end := section.Addr + section.Size
	if i := slices.IndexFunc(later, func(next elf.Symbol) bool { return next.Value > s.Value }); i >= 0 {
		end = min(end, later[i].Value)
	}
	return max(end, s.Value) - s.Value
}

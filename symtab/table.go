package symtab

import (
	"cmp"
	"slices"
	"sort"
)

// A Symbol is a named range of machine code.
type Symbol struct {
	// Address counts from the base of the library. A symbol of Size 0 ends where
	// the next one starts; if it is the last, it covers only its own address.
	Address, Size uint32
	// Name may be mangled: a profile shows it through [Demangle].
	Name string
}

// A SymbolTable finds the symbol at an address. It is immutable, so goroutines
// and profiles may share it. A nil table is empty.
type SymbolTable struct {
	symbols []Symbol // by address; at one address, the largest first
	// outer[i] is the nearest earlier symbol that reaches past the start of
	// symbol i, or -1. It is nil if no symbols overlap.
	outer []int32
}

// New returns a table of the symbols, which may come in any order. Of several
// names for the same range the first is kept, and a name with a size wins over
// one without. New neither keeps nor changes the slice.
func New(symbols []Symbol) *SymbolTable {
	return adopt(slices.Clone(symbols))
}

// adopt is New for a slice that the table may keep.
func adopt(symbols []Symbol) *SymbolTable {
	order := func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(b.Size, a.Size))
	}
	if !slices.IsSortedFunc(symbols, order) {
		slices.SortStableFunc(symbols, order)
	}
	kept := symbols[:0]
	for _, s := range symbols {
		if n := len(kept); n > 0 && kept[n-1].Address == s.Address && (s.Size == 0 || s.Size == kept[n-1].Size) {
			continue
		}
		kept = append(kept, s)
	}
	t := &SymbolTable{symbols: kept}
	t.linkOverlaps()
	return t
}

func (t *SymbolTable) linkOverlaps() {
	var open []int32
	for i, s := range t.symbols {
		for len(open) > 0 && t.end(int(open[len(open)-1])) <= uint64(s.Address) {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			if t.outer == nil {
				t.outer = slices.Repeat([]int32{-1}, len(t.symbols))
			}
			t.outer[i] = open[len(open)-1]
		}
		open = append(open, int32(i))
	}
}

func (t *SymbolTable) end(i int) uint64 {
	s := t.symbols[i]
	if s.Size == 0 && i+1 < len(t.symbols) {
		return uint64(t.symbols[i+1].Address)
	}
	return uint64(s.Address) + uint64(max(s.Size, 1))
}

// Lookup returns the symbol that covers a relative address, as it was given to
// [New]. Where symbols nest it returns the innermost.
func (t *SymbolTable) Lookup(rel uint32) (Symbol, bool) {
	if t == nil {
		return Symbol{}, false
	}
	i := sort.Search(len(t.symbols), func(i int) bool { return t.symbols[i].Address > rel }) - 1
	for i >= 0 {
		if uint64(rel) < t.end(i) {
			return t.symbols[i], true
		}
		if t.outer == nil {
			break
		}
		i = int(t.outer[i])
	}
	return Symbol{}, false
}

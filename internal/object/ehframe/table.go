package ehframe

import (
	"cmp"
	"slices"
	"sort"
)

// A Table holds the functions that have unwind rules. A nil Table has none.
type Table struct {
	functions []Function // by Start
}

// A Function is a run of code with one description: an FDE.
type Function struct {
	Start, End uint64

	common  *common
	program []byte
}

// Parse indexes an .eh_frame section that is loaded at address. It skips what it cannot read.
func Parse(section []byte, address uint64) *Table { return newTable(readEHFrame(section, address)) }

func newTable(functions []Function) *Table {
	slices.SortStableFunc(functions, func(a, b Function) int { return cmp.Compare(a.Start, b.Start) })
	return &Table{functions}
}

// Find returns the function at an address. If there is none, End is where the
// next one starts, or 0.
func (t *Table) Find(address uint64) (Function, bool) {
	if t == nil {
		return Function{}, false
	}
	i := sort.Search(len(t.functions), func(i int) bool { return t.functions[i].Start > address })
	if i > 0 && address < t.functions[i-1].End {
		return t.functions[i-1], true
	}
	if i < len(t.functions) {
		return Function{End: t.functions[i].Start}, false
	}
	return Function{}, false
}

// Package gotab reads the function table, the pclntab, that every Go program
// carries even when it is stripped. Unlike debug/gosym it knows inlined calls
// and the sizes of frames. It takes the 64-bit layout of Go 1.20 and later.
package gotab

import (
	"errors"
	"slices"
	"sort"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
	"github.com/fxprof/fxprof/symtab"
)

const magic = "\xf1\xff\xff\xff\x00\x00"

// A Table is a program's function table.
type Table struct {
	text    uint64 // the address that entries count from
	quantum uint64 // the unit of distances between instructions
	count   int    // of functions

	names, units, files, values, functions []byte
	funcData                               []byte // go:func.*, which holds the inline trees
}

// Parse reads a table. text is the address of runtime.text. Without funcData,
// the bytes from go:func.* on, inlined calls are not found.
func Parse(data []byte, text uint64, funcData []byte) (*Table, error) {
	s := bytescan.Scanner{Rest: data}
	if string(s.Bytes(uint64(len(magic)))) != magic {
		return nil, errors.New("the Go function table is not that of Go 1.20 or later")
	}
	t := &Table{text: text, quantum: uint64(s.U8()), funcData: funcData}
	pointerSize, count := s.U8(), s.U64()
	s.Bytes(16) // the number of files, and a copy of text that newer linkers leave 0
	for _, part := range []*[]byte{&t.names, &t.units, &t.files, &t.values, &t.functions} {
		*part = bytescan.At(data, s.U64()).Rest
	}
	if s.Short || pointerSize != 8 || t.quantum == 0 || len(t.functions) < 4 || count > uint64(len(t.functions)-4)/8 {
		return nil, errors.New("the Go function table is corrupt, or not for a 64-bit machine")
	}
	t.count = int(count)
	return t, nil
}

func u32(data []byte, offset uint64) uint32 {
	s := bytescan.At(data, offset)
	return s.U32()
}

func text(data []byte, offset uint32) string {
	s := bytescan.At(data, uint64(offset))
	return s.Text()
}

// A Func is one function of a Table.
type Func struct {
	Start, End uint64

	table  *Table
	record []byte
}

// Offsets in a function's record.
const (
	atName        = 4
	atFrameSizes  = 16
	atFiles       = 20
	atLines       = 24
	atValueCount  = 28
	atUnit        = 32
	atStartLine   = 36
	atFlags       = 41
	atDataCount   = 43
	atValueTables = 44

	inlineIndexTable = 2 // among the value tables
	inlineTreeData   = 3 // among the data
)

// Func returns the function at an address.
func (t *Table) Func(address uint64) (Func, bool) {
	entry := func(i int) uint64 { return t.text + uint64(u32(t.functions, 8*uint64(i))) }
	i := sort.Search(t.count+1, func(i int) bool { return entry(i) > address }) - 1
	if i < 0 || i >= t.count {
		return Func{}, false
	}
	f := Func{entry(i), entry(i + 1), t, bytescan.At(t.functions, uint64(u32(t.functions, 8*uint64(i)+4))).Rest}
	// Padding, and C code that the linker put in between, have no line.
	return f, len(f.record) >= atValueTables && f.value(u32(f.record, atLines), address) >= 0
}

// Name returns the function's name.
func (f Func) Name() string { return text(f.table.names, u32(f.record, atName)) }

// IsOutermost reports whether stacks start here, as they do in runtime.goexit.
func (f Func) IsOutermost() bool { return f.record[atFlags]&1 != 0 }

// SwitchesStacks reports whether the function sets the stack pointer in a way
// that FrameSize does not follow.
func (f Func) SwitchesStacks() bool { return f.record[atFlags]&2 != 0 }

// FrameSize returns how far the stack pointer has moved since the function was
// entered, or -1 if that is unknown.
func (f Func) FrameSize(address uint64) int { return f.value(u32(f.record, atFrameSizes), address) }

// value looks an address up in one of the function's tables of values, or returns -1.
func (f Func) value(table uint32, address uint64) int {
	s := bytescan.At(f.table.values, uint64(table))
	value, end := int32(-1), f.Start
	for first := true; table != 0; first = false {
		step := uint32(s.ULEB())
		if step == 0 && !first {
			break
		}
		value += int32(step>>1) ^ -int32(step&1)
		if end += s.ULEB() * f.table.quantum; address < end {
			return int(value)
		}
	}
	return -1
}

// Locations returns the position at an address, and those of the calls inlined
// there, outermost first.
func (f Func) Locations(address uint64) []symtab.Location {
	const itemSize, maxDepth = 16, 1 << 10
	indexes, tree := f.inlineTables()
	var chain []symtab.Location
	for range maxDepth {
		l := symtab.Location{Line: max(f.value(u32(f.record, atLines), address), 0)}
		if file := f.value(u32(f.record, atFiles), address); file >= 0 {
			l.File = text(f.table.files, u32(f.table.units, 4*(uint64(u32(f.record, atUnit))+uint64(file))))
		}
		index := f.value(indexes, address)
		if index < 0 || index >= len(tree)/itemSize {
			l.Function, l.StartLine = f.Name(), int(u32(f.record, atStartLine)&(1<<31-1))
			chain = append(chain, l)
			break
		}
		item := tree[index*itemSize:]
		l.Function, l.StartLine = text(f.table.names, u32(item, 4)), int(u32(item, 12)&(1<<31-1))
		chain, address = append(chain, l), f.Start+uint64(u32(item, 8))
	}
	slices.Reverse(chain)
	return chain
}

func (f Func) inlineTables() (indexes uint32, tree []byte) {
	tables := uint64(u32(f.record, atValueCount))
	if tables <= inlineIndexTable || f.record[atDataCount] <= inlineTreeData {
		return 0, nil
	}
	offset := u32(f.record, atValueTables+4*(tables+inlineTreeData))
	return u32(f.record, atValueTables+4*inlineIndexTable), bytescan.At(f.table.funcData, uint64(offset)).Rest
}

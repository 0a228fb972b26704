package gotab

import (
	"iter"
	"math"
	"slices"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
	"github.com/fxprof/fxprof/symtab"
)

// A Func is one function of a Table.
type Func struct {
	Start, End uint64

	table  *Table
	record []byte
}

// Offsets in a function's record.
const (
	atEntry       = 0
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

// Offsets in an item of an inline tree, the runtime's inlinedCall.
const (
	atCalleeName      = 4
	atCallSite        = 8 // from the start of the function
	atCalleeStartLine = 12
	inlinedCallSize   = 16
)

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

// A run is a range of addresses at which a table of values has one value.
type run struct {
	start, end uint64
	value      int
}

// runs decodes one of the function's tables of values. Table 0 is empty.
func (f Func) runs(table uint32) iter.Seq[run] {
	return func(yield func(run) bool) {
		s := bytescan.At(f.table.values, uint64(table))
		value, start := int32(-1), f.Start
		for first := true; table != 0; first = false {
			step := uint32(s.ULEB())
			if step == 0 && !first {
				return
			}
			value += int32(step>>1) ^ -int32(step&1)
			end := start + s.ULEB()*f.table.quantum
			if !yield(run{start, end, int(value)}) {
				return
			}
			start = end
		}
	}
}

// value looks an address up in one of the function's tables of values, or returns -1.
func (f Func) value(table uint32, address uint64) int {
	for r := range f.runs(table) {
		if address < r.end {
			return r.value
		}
	}
	return -1
}

func (f Func) file(address uint64) string {
	file := f.value(u32(f.record, atFiles), address)
	if file < 0 {
		return ""
	}
	return text(f.table.files, u32(f.table.units, 4*(uint64(u32(f.record, atUnit))+uint64(file))))
}

// Locations returns the position at an address, and those of the calls inlined
// there, outermost first.
func (f Func) Locations(address uint64) []symtab.Location {
	const maxDepth = 1 << 10
	indexes, tree := f.inlineTables()
	var chain []symtab.Location
	callee := len(tree) / inlinedCallSize
	for range maxDepth {
		l := symtab.Location{File: f.file(address), Line: max(f.value(u32(f.record, atLines), address), 0)}
		index := f.value(indexes, address)
		if index >= callee { // a caller comes before its callees, unless the tree is corrupt
			index = notInlined
		}
		callee = index
		if file := f.file(f.firstAddress(indexes, index)); file != l.File {
			l.StartFile = file
		}
		if index < 0 {
			l.Function, l.StartLine = f.Name(), int(u32(f.record, atStartLine)&math.MaxInt32)
			chain = append(chain, l)
			break
		}
		call := tree[index*inlinedCallSize:]
		l.Function, l.StartLine = text(f.table.names, u32(call, atCalleeName)), int(u32(call, atCalleeStartLine)&math.MaxInt32)
		chain = append(chain, l)
		address = f.Start + uint64(u32(call, atCallSite))
	}
	slices.Reverse(chain)
	return chain
}

// notInlined is the inline index of a function's own code.
const notInlined = -1

// firstAddress returns where the code with an inline index starts. The table does
// not say which file declares a function, so the file there stands in for it.
func (f Func) firstAddress(indexes uint32, index int) uint64 {
	for r := range f.runs(indexes) {
		if r.value == index {
			return r.start
		}
	}
	return f.Start
}

// noData is the offset of data that a function does not have.
const noData = math.MaxUint32

func (f Func) inlineOffsets() (indexes, tree uint32) {
	tables := uint64(u32(f.record, atValueCount))
	if tables > inlineIndexTable {
		indexes = u32(f.record, atValueTables+4*inlineIndexTable)
	}
	if f.record[atDataCount] <= inlineTreeData {
		return indexes, noData
	}
	return indexes, u32(f.record, atValueTables+4*(tables+inlineTreeData))
}

func (f Func) inlineTables() (indexes uint32, tree []byte) {
	indexes, offset := f.inlineOffsets()
	return indexes, bytescan.At(f.table.funcData, uint64(offset)).Rest
}

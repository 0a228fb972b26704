package dwarfsym

import (
	"iter"
	"math"
	"slices"
)

// An addressRange excludes its end.
type addressRange struct{ start, end uint64 }

// among returns which of the sorted addresses lie in the range. Linkers move the
// ranges of discarded code to address 0 or 1, where they would cover other code.
func (r addressRange) among(addresses []uint64) (first, end int) {
	if r.start <= 1 {
		return 0, 0
	}
	first, _ = slices.BinarySearch(addresses, r.start)
	for end = first; end < len(addresses) && addresses[end] < r.end; {
		end++
	}
	return first, end
}

// rangesOf yields the code of an entry. An item of a list that has no code yields an
// empty range, so that the caller can bound the work. A corrupt list just ends.
func (u *unit) rangesOf(e *entry) iter.Seq[addressRange] {
	return func(yield func(addressRange) bool) {
		if list := e.values[attrRanges]; list.present() && u.version < 5 {
			u.readRanges(list.number, yield)
		} else if list.present() {
			u.readRnglist(list, yield)
		} else if start, ok := u.address(e.values[attrLowPC]); ok {
			end, isAddress := u.address(e.values[attrHighPC])
			if !isAddress {
				end += start
			}
			yield(addressRange{start, end})
		}
	}
}

// readRanges reads a list in .debug_ranges, as DWARF has them before version 5.
func (u *unit) readRanges(offset uint64, yield func(addressRange) bool) {
	setsBase := uint64(math.MaxUint64) >> (64 - 8*u.addressSize)
	base := u.baseOfRanges
	for r := u.readerAt(u.ranges, offset); ; {
		start, end := r.address(), r.address()
		if r.Short || start == 0 && end == 0 {
			return
		}
		var code addressRange
		if start == setsBase {
			base = end
		} else if base == u.baseOfRanges || !isTombstone(base) { // LLVM sets the base back to 0
			code = addressRange{base + start, base + end}
		}
		if !yield(code) {
			return
		}
	}
}

// isTombstone reports whether an address is one that linkers give to dropped code.
func isTombstone(address uint64) bool { return address <= 1 || address >= math.MaxUint64-1 }

// The kinds of item in .debug_rnglists: DW_RLE_*.
const (
	rleBaseAddressx = 1
	rleStartxEndx   = 2
	rleStartxLength = 3
	rleOffsetPair   = 4
	rleBaseAddress  = 5
	rleStartEnd     = 6
	rleStartLength  = 7
)

func (u *unit) readRnglist(list value, yield func(addressRange) bool) {
	offset := list.number
	if list.form == formRnglistx {
		fromBase, ok := u.item(from(u.file.rnglists, u.rnglistsBase), list.number, u.offsetSize)
		if !ok {
			return
		}
		offset = u.rnglistsBase + fromBase
	}
	r := u.readerAt(u.file.rnglists, offset)
	indexed := func() uint64 {
		address, ok := u.item(u.addresses, r.ULEB(), u.addressSize)
		if !ok {
			r.fail()
		}
		return address
	}
	for base, discarded := u.baseOfRanges, false; ; {
		var start, end uint64
		switch r.U8() {
		case rleBaseAddressx:
			base = indexed()
			discarded = isTombstone(base)
		case rleBaseAddress:
			base = r.address()
			discarded = isTombstone(base)
		case rleOffsetPair:
			start, end = base+r.ULEB(), base+r.ULEB()
			if discarded {
				start, end = 0, 0
			}
		case rleStartxEndx:
			start, end = indexed(), indexed()
		case rleStartEnd:
			start, end = r.address(), r.address()
		case rleStartxLength:
			start = indexed()
			end = start + r.ULEB()
		case rleStartLength:
			start = r.address()
			end = start + r.ULEB()
		default:
			return
		}
		if r.Short || !yield(addressRange{start, end}) {
			return
		}
	}
}

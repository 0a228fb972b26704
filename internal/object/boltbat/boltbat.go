// Package boltbat reads the address translation table that llvm-bolt writes with
// -enable-bat. It leads from an address in the optimised binary to an offset in
// the function as it was before.
package boltbat

import (
	"errors"
	"math"
	"sort"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
)

// Section is the name of the table's section.
const Section = ".note.bolt_bat"

// A Table has the fragments that BOLT wrote, by their addresses. The table does
// not know where they end: the symbols do.
type Table map[uint64]*Fragment

// A Fragment is the hot or a cold part of a function.
type Fragment struct {
	Parent  uint64  // the address of the hot part, which has the function's name
	entries []entry // by out
}

// An entry is a block or a branch: its offset in the fragment, and in the original function.
type entry struct{ out, in uint32 }

// Translate turns an offset in the fragment into one in the original function.
func (f *Fragment) Translate(offset uint32) uint32 {
	i := sort.Search(len(f.entries), func(i int) bool { return f.entries[i].out > offset }) - 1
	if i < 0 {
		return offset
	}
	return offset - f.entries[i].out + f.entries[i].in
}

// Parse reads the whole section. It has no version, so each layout is tried, and
// one fits only if it ends exactly where the note does.
func Parse(section []byte) (Table, error) {
	s := bytescan.Scanner{Rest: section}
	_, size, _ := s.U32(), s.U32(), s.U32()
	name, payload := s.Bytes(8), s.Bytes(uint64(size))
	if s.Short || string(name[:5]) != "BOLT\x00" {
		return nil, errors.New(Section + " is not a BOLT note")
	}
	for _, layout := range []func(*bytescan.Scanner, Table) bool{parseCurrent, parseFixed} {
		s, t := bytescan.Scanner{Rest: payload}, Table{}
		if layout(&s, t) && !s.Short && len(s.Rest) == 0 {
			return t, nil
		}
	}
	return nil, errors.New(Section + " is corrupt, or in a layout other than those of LLVM 15 to 17 and 19 on")
}

// parseCurrent reads the hot records and then the cold ones. One running address
// goes through all of them, and its sums wrap.
func parseCurrent(s *bytescan.Scanner, t Table) bool {
	var address, parent uint64
	var hot []uint64
	for _, cold := range []bool{false, true} {
		for n := s.ULEB(); n > 0 && !s.Short; n-- {
			address += s.ULEB()
			f := &Fragment{Parent: address}
			t[address] = f
			var skew, secondaryEntries uint64
			if cold {
				parent, skew = parent+s.ULEB(), s.ULEB()
				if parent >= uint64(len(hot)) {
					return false
				}
				f.Parent = hot[parent]
			} else {
				s.U64()  // the function's hash
				s.ULEB() // its number of blocks
				hot, secondaryEntries = append(hot, address), s.ULEB()
			}
			if !f.parseEntries(s, &address, skew) {
				return false
			}
			for ; secondaryEntries > 0 && !s.Short; secondaryEntries-- {
				s.ULEB()
			}
		}
	}
	return true
}

func (f *Fragment) parseEntries(s *bytescan.Scanner, address *uint64, skew uint64) bool {
	start := *address
	count, unmoved := s.ULEB(), s.ULEB()
	if unmoved > count || count > uint64(len(s.Rest)) {
		return false
	}
	isBranch := s.Bytes((unmoved + 7) / 8) // a bit for each unmoved entry
	var value uint64                       // the input offset, above a bit that marks a branch
	for i := uint64(0); i < count && !s.Short; i++ {
		*address += s.ULEB()
		out := *address - start
		if i < unmoved {
			value = (out+skew)<<1 | uint64(isBranch[i/8]>>(i%8)&1)
		} else {
			value += uint64(s.SLEB())
		}
		if out > math.MaxUint32 || value>>1 > math.MaxUint32 {
			return false
		}
		f.entries = append(f.entries, entry{uint32(out), uint32(value >> 1)})
		if value&1 == 0 {
			s.U64()  // the block's hash
			s.ULEB() // its index
		}
	}
	return true
}

// parseFixed reads the layout of LLVM 15 to 17.
func parseFixed(s *bytescan.Scanner, t Table) bool {
	const branchBit = 1 << 31
	for n := s.U32(); n > 0 && !s.Short; n-- {
		f := &Fragment{Parent: s.U64()}
		t[f.Parent] = f
		for entries := s.U32(); entries > 0 && !s.Short; entries-- {
			f.entries = append(f.entries, entry{s.U32(), s.U32() &^ branchBit})
		}
	}
	for n := s.U32(); n > 0 && !s.Short; n-- {
		cold, parent := t[s.U64()], s.U64()
		if cold == nil {
			return false
		}
		cold.Parent = parent
	}
	return true
}

package dwarfsym

import (
	"debug/dwarf"
	"iter"
	"slices"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
)

// An abbreviation is the layout that some entries share.
type abbreviation struct {
	tag         dwarf.Tag
	hasChildren bool
	fields      []field
}

type field struct {
	attribute attribute
	form      form
	constant  int64 // of formImplicitConst
}

// abbreviationsAt yields the code and the bytes of each abbreviation in a table.
// It does not decode them, as most units are asked only for their first entry.
func abbreviationsAt(section []byte, offset uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		s := bytescan.At(section, offset)
		for code := s.ULEB(); code != 0; code = s.ULEB() {
			if !yield(code, s.Bytes(abbreviationSize(s.Rest))) {
				return
			}
		}
	}
}

// abbreviationSize measures the abbreviation that stored starts with, after its code.
// It runs over most of .debug_abbrev, so it goes by index and not through a Scanner.
func abbreviationSize(stored []byte) uint64 {
	skipNumber := func(i int) int {
		for i < len(stored) && stored[i] >= 0x80 {
			i++
		}
		return i + 1
	}
	i := skipNumber(0) + 1 // the tag, and whether it has children
	for i < len(stored) && stored[i] != 0 {
		i = skipNumber(i) // the attribute
		if i < len(stored) && form(stored[i]) == formImplicitConst {
			i++ // the constant follows
		}
		i = skipNumber(i)
	}
	return uint64(min(i+2, len(stored))) // an empty field is the last
}

// decodeAbbreviation returns nil for a corrupt one.
func decodeAbbreviation(stored []byte) *abbreviation {
	var room [maxFields]field
	fields := room[:0]
	s := bytescan.Scanner{Rest: stored}
	tag, hasChildren := dwarf.Tag(s.ULEB()), s.U8() != 0
	for name := s.ULEB(); name != 0; name = s.ULEB() {
		f := field{attribute: attributes[dwarf.Attr(name)], form: form(s.ULEB())}
		if f.form == formImplicitConst {
			f.constant = s.SLEB()
		}
		if len(fields) == maxFields {
			return nil
		}
		fields = append(fields, f)
	}
	if s.Short || tag == 0 {
		return nil
	}
	return &abbreviation{tag, hasChildren, slices.Clone(fields)}
}

// layouts returns a function that finds the abbreviations of a table by their codes.
func (f *file) layouts(table uint64) func(code uint64) *abbreviation {
	known, ok := f.tables.Load(table)
	if !ok {
		byCode := map[uint64]*abbreviation{}
		for code, stored := range abbreviationsAt(f.abbrev, table) {
			if len(byCode) == maxAbbreviations {
				break
			}
			byCode[code] = decodeAbbreviation(stored)
		}
		known, _ = f.tables.LoadOrStore(table, byCode)
	}
	byCode := known.(map[uint64]*abbreviation)
	return func(code uint64) *abbreviation { return byCode[code] }
}

// rootLayouts finds the abbreviations of the first entries of units, without decoding
// the rest of their tables.
type rootLayouts struct {
	section []byte
	known   map[[2]uint64]*abbreviation // by table and code, as units can share a table
	// bytesLeft bounds the search. Only corrupt units start at ever new places in one table.
	bytesLeft int
}

func newRootLayouts(section []byte) *rootLayouts {
	return &rootLayouts{section, map[[2]uint64]*abbreviation{}, 64 * len(section)}
}

// find returns nil if the table lacks the code.
func (l *rootLayouts) find(table, code uint64) *abbreviation {
	key := [2]uint64{table, code}
	if a, ok := l.known[key]; ok || l.bytesLeft < 0 {
		return a
	}
	l.known[key] = nil
	for c, stored := range abbreviationsAt(l.section, table) {
		l.bytesLeft -= len(stored)
		if c == code {
			l.known[key] = decodeAbbreviation(stored)
			break
		}
	}
	return l.known[key]
}

package dwarfsym

import (
	"errors"

	"github.com/fxprof/fxprof/internal/object/elffile"
)

// A dwarfPackage is a .dwp file: the sections of many .dwo files end to end, with an
// index of the part that each unit has. A nil one has no units.
type dwarfPackage struct {
	sections
	parts map[uint64]unitParts // by the id of the unit
}

type unitParts struct{ info, abbrev, strOffsets, rnglists part }

type part struct{ offset, size uint64 }

func (p part) of(section []byte) []byte {
	rest := from(section, p.offset)
	return rest[:min(p.size, uint64(len(rest)))]
}

func readPackage(f *elffile.File) (*dwarfPackage, error) {
	index, err := f.Contents(".debug_cu_index")
	if err != nil {
		return nil, err
	}
	s, err := readSections(f, ".dwo")
	if err != nil {
		return nil, err
	}
	parts, err := parseIndex(index, s.bigEndian)
	return &dwarfPackage{s, parts}, err
}

// The columns of an index: DW_SECT_*. Before version 5 the last is that of macros,
// which does no harm, as such units have no .debug_rnglists to read.
const (
	columnInfo       = 1
	columnAbbrev     = 3
	columnStrOffsets = 6
	columnRnglists   = 8
)

var errIndex = errors.New("its .debug_cu_index is missing or corrupt")

// parseIndex reads .debug_cu_index, in GNU's version 2 or in that of DWARF 5.
func parseIndex(section []byte, bigEndian bool) (map[uint64]unitParts, error) {
	const maxColumns = 16
	e := encoding{bigEndian: bigEndian}
	r := e.readerAt(section, 0)
	version := r.number(4)
	if bigEndian && version == 5<<16 { // DWARF 5 has two bytes, and then padding
		version = 5
	}
	columns, rows, slots := r.number(4), r.number(4), r.number(4)
	if version != 2 && version != 5 || columns > maxColumns || slots > 4*maxUnits {
		return nil, errIndex
	}
	ids, rowNumbers := e.readerAt(r.Bytes(8*slots), 0), e.readerAt(r.Bytes(4*slots), 0)
	kinds, offsets, sizes := r.Bytes(4*columns), r.Bytes(4*columns*rows), r.Bytes(4*columns*rows)
	if r.Short {
		return nil, errIndex
	}
	cell := func(table []byte, i uint64) uint64 {
		r := e.readerAt(table, 4*i)
		return r.number(4)
	}
	all := map[uint64]unitParts{}
	for range slots {
		id, row := ids.number(8), rowNumbers.number(4)
		if row > rows {
			return nil, errIndex
		} else if row == 0 {
			continue // the slot is empty
		}
		var parts unitParts
		for column := range columns {
			i := (row-1)*columns + column
			p := part{cell(offsets, i), cell(sizes, i)}
			switch cell(kinds, column) {
			case columnInfo:
				parts.info = p
			case columnAbbrev:
				parts.abbrev = p
			case columnStrOffsets:
				parts.strOffsets = p
			case columnRnglists:
				parts.rnglists = p
			}
		}
		all[id] = parts
	}
	return all, nil
}

// sectionsOf returns the sections of a unit as its .dwo file had them.
func (p *dwarfPackage) sectionsOf(id uint64) (sections, bool) {
	if p == nil {
		return sections{}, false
	}
	parts, ok := p.parts[id]
	s := p.sections
	s.info, s.abbrev = parts.info.of(s.info), parts.abbrev.of(s.abbrev)
	s.strOffsets, s.rnglists = parts.strOffsets.of(s.strOffsets), parts.rnglists.of(s.rnglists)
	return s, ok
}

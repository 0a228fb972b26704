package dwarfsym

import (
	"debug/dwarf"
	"iter"
	"slices"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
)

// An attribute is one of the few that are kept of an entry.
type attribute uint8

const (
	attrIgnored attribute = iota
	attrSibling
	attrName
	attrLinkageName
	attrLowPC
	attrHighPC
	attrRanges
	attrOrigin // an abstract origin or a specification
	attrDeclaration
	attrDeclFile
	attrDeclLine
	attrCallFile
	attrCallLine
	attrCallColumn
	attrStmtList
	attrCompDir
	attrDwoName
	attrDwoID
	attrAddrBase
	attrStrOffsetsBase
	attrRnglistsBase
	attrGNURangesBase
	attributeCount
)

var attributes = map[dwarf.Attr]attribute{
	dwarf.AttrSibling:        attrSibling,
	dwarf.AttrName:           attrName,
	dwarf.AttrLinkageName:    attrLinkageName,
	dwarf.AttrLowpc:          attrLowPC,
	dwarf.AttrHighpc:         attrHighPC,
	dwarf.AttrRanges:         attrRanges,
	dwarf.AttrAbstractOrigin: attrOrigin,
	dwarf.AttrSpecification:  attrOrigin,
	dwarf.AttrDeclaration:    attrDeclaration,
	dwarf.AttrDeclFile:       attrDeclFile,
	dwarf.AttrDeclLine:       attrDeclLine,
	dwarf.AttrCallFile:       attrCallFile,
	dwarf.AttrCallLine:       attrCallLine,
	dwarf.AttrCallColumn:     attrCallColumn,
	dwarf.AttrStmtList:       attrStmtList,
	dwarf.AttrCompDir:        attrCompDir,
	dwarf.AttrDwoName:        attrDwoName,
	dwarf.AttrAddrBase:       attrAddrBase,
	dwarf.AttrStrOffsetsBase: attrStrOffsetsBase,
	dwarf.AttrRnglistsBase:   attrRnglistsBase,
	0x2007:                   attrLinkageName,   // DW_AT_MIPS_linkage_name
	0x2130:                   attrDwoName,       // DW_AT_GNU_dwo_name
	0x2131:                   attrDwoID,         // DW_AT_GNU_dwo_id
	0x2132:                   attrGNURangesBase, // DW_AT_GNU_ranges_base
	0x2133:                   attrAddrBase,      // DW_AT_GNU_addr_base
}

// An entry describes a unit, a function, a type or the like: it is a DIE.
// The tag 0 ends a list of children.
type entry struct {
	tag         dwarf.Tag
	hasChildren bool
	values      [attributeCount]value
}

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
			stored := s.Rest
			s.ULEB() // the tag
			s.U8()   // whether it has children
			for s.ULEB() != 0 {
				if form(s.ULEB()) == formImplicitConst {
					s.SLEB()
				}
			}
			s.ULEB() // the form of the empty field at the end
			if !yield(code, stored) {
				return
			}
		}
	}
}

// decodeAbbreviation returns nil for a corrupt one.
func decodeAbbreviation(stored []byte) *abbreviation {
	// A field can take no room in an entry, so without a limit a small file could take hours.
	const maxFields = 64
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

// entry reads the next entry into e. It asks layout for the abbreviation with a code.
func (r *reader) entry(e *entry, layout func(code uint64) *abbreviation) {
	*e = entry{}
	code := r.ULEB()
	if code == 0 {
		return
	}
	a := layout(code)
	if a == nil {
		r.fail()
		return
	}
	e.tag, e.hasChildren = a.tag, a.hasChildren
	for _, f := range a.fields {
		v := r.value(f.form)
		if f.form == formImplicitConst {
			v.number = uint64(f.constant)
		}
		e.values[f.attribute] = v
	}
}

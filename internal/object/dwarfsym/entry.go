package dwarfsym

import "debug/dwarf"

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
	offset      uint64 // in .debug_info
	tag         dwarf.Tag
	hasChildren bool
	values      [attributeCount]value
}

// entry reads the next entry into e. It asks layout for the abbreviation with a code.
func (r *reader) entry(e *entry, layout func(code uint64) *abbreviation) {
	*e = entry{offset: r.position()}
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

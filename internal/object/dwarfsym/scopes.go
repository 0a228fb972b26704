package dwarfsym

import (
	"debug/dwarf"
	"fmt"
)

// A scope is a function, or a call that is inlined into its parent.
type scope struct {
	parent   *scope
	depth    int
	entry    entry
	function *function // once it has been needed
}

func newScope(parent *scope, e *entry) *scope {
	s := &scope{parent: parent, entry: *e}
	if parent != nil {
		s.depth = parent.depth + 1
	}
	return s
}

// scopesAt goes once through the unit's entries, and returns the innermost scope at
// each of the sorted addresses.
func (u *unit) scopesAt(addresses []uint64) ([]*scope, error) {
	scopes := make([]*scope, len(addresses))
	r, layouts := u.entriesAt(u.firstEntry), u.file.layouts(u.abbrevOffset)
	// Nested entries may share a list of ranges, but only corrupt ones do so this often.
	rangesLeft := len(r.Rest) + 16*(len(u.ranges)+len(u.file.rnglists))
	// enter returns nil for an entry that has none of the addresses.
	enter := func(parent *scope, e *entry) (s *scope) {
		for code := range u.rangesOf(e) {
			rangesLeft--
			for i, end := code.among(addresses); i < end; i++ {
				if s == nil {
					s = newScope(parent, e)
				}
				scopes[i] = s
			}
		}
		if rangesLeft < 0 {
			r.fail()
		}
		return s
	}
	type level struct {
		scope      *scope
		inFunction bool
	}
	var e entry
	r.entry(&e, layouts)
	if !e.hasChildren && !r.Short {
		return scopes, nil
	}
	// Some producers leave out the zeros that would end the last lists of children.
	for open := []level{{}}; len(open) > 0 && len(r.Rest) > 0; {
		r.entry(&e, layouts)
		current, mayHoldCode := open[len(open)-1], false
		switch e.tag {
		case 0:
			open = open[:len(open)-1]
		case dwarf.TagSubprogram:
			// Its children may hold another function, such as a lambda's, that is elsewhere.
			current = level{enter(nil, &e), true}
			mayHoldCode = !e.values[attrDeclaration].present()
		case dwarf.TagInlinedSubroutine:
			if current.scope != nil && current.scope.depth == maxInlineDepth {
				return make([]*scope, len(addresses)), fmt.Errorf("the DWARF unit at offset %#x has inlined calls deeper than the limit of %d", u.offset, maxInlineDepth)
			}
			if current.scope != nil {
				current.scope = enter(current.scope, &e)
			}
			mayHoldCode = current.scope != nil
		case dwarf.TagNamespace, dwarf.TagModule, dwarf.TagLexDwarfBlock, dwarf.TagTryDwarfBlock, dwarf.TagCatchDwarfBlock:
			mayHoldCode = true
		case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType, dwarf.TagEnumerationType:
			// GCC gives these a sibling to skip to, and defines code only in local ones.
			mayHoldCode = current.inFunction
		}
		if !e.hasChildren {
			continue
		}
		if sibling := e.values[attrSibling]; !mayHoldCode && sibling.form == formRefUdata {
			r.Bytes(u.offset + sibling.number - r.position())
		} else {
			open = append(open, current)
		}
		if len(open) > maxNesting {
			r.fail()
		}
	}
	if r.Short {
		return make([]*scope, len(addresses)), errCorrupt(u.offset)
	}
	return scopes, nil
}

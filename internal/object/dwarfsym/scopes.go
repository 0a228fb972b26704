package dwarfsym

import "debug/dwarf"

// A scope is a function, or a call that is inlined into its parent.
type scope struct {
	parent   *scope
	entry    entry
	function *function // once it has been needed
}

// scopesAt goes once through the unit's entries, and returns the innermost scope at
// each of the sorted addresses.
func (u *unit) scopesAt(addresses []uint64) ([]*scope, error) {
	scopes := make([]*scope, len(addresses))
	// enter returns nil for an entry that has none of the addresses.
	enter := func(parent *scope, e *entry) (s *scope) {
		for r := range u.rangesOf(e) {
			for i, end := r.among(addresses); i < end; i++ {
				if s == nil {
					s = &scope{parent: parent, entry: *e}
				}
				scopes[i] = s
			}
		}
		return s
	}
	type level struct {
		scope      *scope
		inFunction bool
	}
	r, layouts := u.entriesAt(u.firstEntry), u.file.layouts(u.abbrevOffset)
	var e entry
	r.entry(&e, layouts)
	if !e.hasChildren {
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
	}
	if r.Short {
		return make([]*scope, len(addresses)), errCorrupt(u.offset)
	}
	return scopes, nil
}

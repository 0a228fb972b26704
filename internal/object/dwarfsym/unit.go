package dwarfsym

import (
	"cmp"
	"debug/dwarf"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/fxprof/fxprof/symtab"
)

// A unitReader goes once through the lines and once through the functions of one
// unit, and keeps only what concerns its addresses.
type unitReader struct {
	data      *dwarf.Data
	unit      *dwarf.Entry
	addresses []uint64
	origins   *sync.Map // from dwarf.Offset to function, shared by all units

	files     []*dwarf.LineFile
	paths     paths
	positions []position // one for each address
	scopes    []*scope   // the innermost at each address
	seeker    *dwarf.Reader
}

type position struct {
	file         *dwarf.LineFile
	line, column int
}

// A scope is a function, or a call that is inlined into its parent.
type scope struct {
	parent   *scope
	entry    *dwarf.Entry
	function *function // once it has been needed
}

type function struct {
	name      string
	startLine int
}

func (u *unitReader) readLines() error {
	u.positions = make([]position, len(u.addresses))
	r, err := u.data.LineReader(u.unit)
	if r == nil {
		return err
	}
	u.paths = newPaths(u.unit, r)
	previous, row := dwarf.LineEntry{EndSequence: true}, dwarf.LineEntry{}
	discarded := false // the sequence is that of code which the linker dropped
	for {
		if err := r.Next(&row); err == io.EOF {
			u.files = r.Files()
			return nil
		} else if err != nil {
			return err
		}
		if previous.EndSequence {
			discarded = row.Address <= 1 || row.Address >= math.MaxUint64-1
		} else if !discarded && previous.Address < row.Address {
			for i, end := within(u.addresses, [2]uint64{previous.Address, row.Address}); i < end; i++ {
				if u.positions[i].file == nil {
					u.positions[i] = position{previous.File, previous.Line, previous.Column}
				}
			}
		}
		previous = row
	}
}

func (u *unitReader) readScopes() error {
	u.scopes = make([]*scope, len(u.addresses))
	r := u.data.Reader()
	r.Seek(u.unit.Offset)
	if unit, err := r.Next(); unit == nil || !unit.Children {
		return err
	}
	type level struct {
		scope *scope
		local bool // inside a function
	}
	for open := []level{{}}; len(open) > 0; {
		e, err := r.Next()
		if e == nil {
			return cmp.Or(err, errUnitCutShort)
		}
		current, descend := open[len(open)-1], false
		switch e.Tag {
		case 0:
			open = open[:len(open)-1]
		case dwarf.TagSubprogram:
			// Its children may hold another function, such as a lambda's, that is elsewhere.
			current, descend = level{u.enter(nil, e), true}, e.Val(dwarf.AttrDeclaration) == nil
		case dwarf.TagInlinedSubroutine:
			current.scope = u.enter(current.scope, e)
			descend = current.scope != nil
		case dwarf.TagNamespace, dwarf.TagModule, dwarf.TagLexDwarfBlock, dwarf.TagTryDwarfBlock, dwarf.TagCatchDwarfBlock:
			descend = true
		case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType, dwarf.TagEnumerationType:
			// GCC gives these a way to skip them, and defines code only in local ones.
			descend = e.Val(dwarf.AttrSibling) == nil || current.local
		}
		if e.Children && descend {
			open = append(open, current)
		} else if e.Children {
			r.SkipChildren()
		}
	}
	return nil
}

// enter returns a scope for e, or nil if it has none of the addresses.
func (u *unitReader) enter(parent *scope, e *dwarf.Entry) (s *scope) {
	if e.AttrField(dwarf.AttrLowpc) == nil && e.AttrField(dwarf.AttrRanges) == nil {
		return nil
	}
	ranges, _ := u.data.Ranges(e)
	for _, r := range ranges {
		for i, end := within(u.addresses, r); i < end; i++ {
			if s == nil {
				s = &scope{parent: parent, entry: e}
			}
			u.scopes[i] = s
		}
	}
	return s
}

// chain returns the locations at address i, outermost first.
func (u *unitReader) chain(i int) (chain []symtab.Location) {
	at := u.positions[i]
	for s := u.scopes[i]; s != nil; s = s.parent {
		if s.function == nil {
			s.function = new(u.function(s.entry, 0))
		}
		chain = append(chain, u.location(*s.function, at))
		at = position{line: number(s.entry, dwarf.AttrCallLine), column: number(s.entry, dwarf.AttrCallColumn)}
		if file, ok := s.entry.Val(dwarf.AttrCallFile).(int64); ok && 0 <= file && file < int64(len(u.files)) {
			at.file = u.files[file]
		}
	}
	if chain == nil && at.file != nil { // assembly has lines but may have no functions
		chain = append(chain, u.location(function{}, at))
	}
	slices.Reverse(chain)
	return chain
}

func (u *unitReader) location(f function, at position) symtab.Location {
	l := symtab.Location{Function: f.name, StartLine: f.startLine, Line: bounded(int64(at.line)), Column: bounded(int64(at.column))}
	if at.file != nil {
		l.File = u.paths.of(at.file)
	}
	return l
}

func number(e *dwarf.Entry, attr dwarf.Attr) int {
	n, _ := e.Val(attr).(int64)
	return bounded(n)
}

func bounded(n int64) int {
	if n < 0 || n > math.MaxInt32 {
		return 0
	}
	return int(n)
}

// function names an entry, which may leave that to the entries that it refers to.
func (u *unitReader) function(e *dwarf.Entry, hops int) function {
	const oldLinkageName, maxHops = 0x2007, 8
	var f function
	for _, attr := range []dwarf.Attr{dwarf.AttrAbstractOrigin, dwarf.AttrSpecification} {
		if offset, ok := e.Val(attr).(dwarf.Offset); ok && hops < maxHops {
			f = u.functionAt(offset, hops+1)
		}
	}
	for _, attr := range []dwarf.Attr{dwarf.AttrLinkageName, oldLinkageName} {
		if name, ok := e.Val(attr).(string); ok {
			f.name = symtab.Demangle(name)
		}
	}
	name, _ := e.Val(dwarf.AttrName).(string)
	return function{cmp.Or(f.name, name), cmp.Or(number(e, dwarf.AttrDeclLine), f.startLine)}
}

func (u *unitReader) functionAt(offset dwarf.Offset, hops int) (f function) {
	if known, ok := u.origins.Load(offset); ok {
		return known.(function)
	}
	if u.seeker == nil {
		u.seeker = u.data.Reader()
	}
	u.seeker.Seek(offset)
	if e, _ := u.seeker.Next(); e != nil {
		f = u.function(e, hops)
	}
	u.origins.Store(offset, f)
	return f
}

package dwarfsym

import (
	"cmp"
	"debug/dwarf"
	"math"
	"strings"
	"sync"

	"github.com/fxprof/fxprof/symtab"
)

// A function is what identifies one: its name, and where it is declared.
type function struct {
	name string
	file string
	line int
	err  error // why it has no name
}

// functions remembers those that entries refer to. Goroutines share it.
type functions struct{ byReference sync.Map }

// of describes an entry, which may leave that to the entries that it refers to.
func (all *functions) of(u *unit, e *entry, hops int) function {
	const maxHops = 8
	var f function
	if origin := e.values[attrOrigin]; origin.present() && hops < maxHops {
		f = all.at(u, origin, hops+1)
	}
	if e.values[attrLinkageName].present() {
		f.name, f.err = u.textOf(e, attrLinkageName)
		f.name = symtab.Demangle(f.name)
	} else if e.values[attrName].present() && f.name == "" && f.err == nil {
		f.name, f.err = u.textOf(e, attrName)
	}
	// A definition repeats only what differs from its declaration.
	declared := e.declaration()
	if f.line == 0 && !declared.line.present() && strings.Contains(f.name, "operator()") {
		declared = u.lambdas()[e.offset]
	}
	if declared.file.present() {
		lines, _ := u.lines() // a corrupt table has no files
		f.file = lines.path(declared.file.number)
	}
	f.line = cmp.Or(bounded(declared.line.number), f.line)
	return f
}

// A declaration is where an entry says that it is in the source.
type declaration struct{ file, line value }

func (e *entry) declaration() declaration {
	return declaration{e.values[attrDeclFile], e.values[attrDeclLine]}
}

// findLambdas returns the declaration of the type around each function that has none,
// by the function's offset. GCC calls every lambda "operator()", and tells them apart
// only by their types.
func (u *unit) findLambdas() map[uint64]declaration {
	lambdas := map[uint64]declaration{}
	r, layouts := u.entriesAt(u.firstEntry), u.file.layouts(u.abbrevOffset)
	var e entry
	for parents := []declaration{{}}; len(parents) > 0 && len(parents) <= maxNesting && len(r.Rest) > 0; {
		r.entry(&e, layouts)
		parent := parents[len(parents)-1]
		if e.tag == dwarf.TagSubprogram && !e.values[attrDeclLine].present() && parent.line.present() {
			lambdas[e.offset] = parent
		}
		if e.tag == 0 {
			parents = parents[:len(parents)-1]
		} else if e.hasChildren {
			parents = append(parents, e.declaration())
		}
	}
	return lambdas
}

func (all *functions) at(from *unit, origin value, hops int) function {
	ref, err := from.follow(origin)
	if err != nil {
		return function{err: err}
	}
	if known, ok := all.byReference.Load(ref); ok {
		return known.(function)
	}
	var e entry
	r := ref.unit.entriesAt(ref.offset)
	r.entry(&e, ref.unit.file.layouts(ref.unit.abbrevOffset))
	if r.Short {
		return function{err: errCorrupt(ref.unit.offset)}
	}
	f := all.of(ref.unit, &e, hops)
	all.byReference.Store(ref, f)
	return f
}

// bounded returns a line or a column, or 0 for a number that cannot be one.
func bounded(n uint64) int {
	if n > math.MaxInt32 {
		return 0
	}
	return int(n)
}

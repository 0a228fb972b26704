package dwarfsym

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fxprof/fxprof/internal/parallel"
	"github.com/fxprof/fxprof/symtab"
)

// Locations returns the chain of locations, outermost first, at each of the sorted
// addresses. StartFile is set wherever it is known. A chain ends before an inlined
// call that cannot be named. With an error, it returns what it could find.
func (info *Info) Locations(addresses []uint64) ([][]symtab.Location, error) {
	chains := make([][]symtab.Location, len(addresses))
	jobs := info.jobsFor(addresses)
	var known functions
	err := parallel.For(len(jobs), func(i int) error { return jobs[i].run(chains, &known) })
	return chains, err
}

var errNameless = errors.New("the DWARF gives some no name")

func errInlinedCalls(why error) error {
	return fmt.Errorf("inlined calls count as part of their callers, as %w", why)
}

func (j job) run(chains [][]symtab.Location, known *functions) error {
	lines, err := j.unit.lines()
	c := chainer{unit: j.unit, lines: lines, functions: known, paths: map[uint64]string{}}
	if j.unit.split != nil {
		split, splitErr := j.unit.split()
		if splitErr == nil {
			c.unit = split
		} else if !j.unit.root.hasChildren { // with -fsplit-dwarf-inlining, the skeleton has the calls too
			c.whyUnnamed = splitErr
		}
	}
	scopes, scopesErr := c.unit.scopesAt(j.addresses)
	for k, at := range lines.positionsAt(j.addresses) {
		chains[j.indexes[k]] = c.chain(scopes[k], at)
	}
	if c.whyUnnamed != nil {
		return errInlinedCalls(c.whyUnnamed)
	}
	return cmp.Or(err, scopesErr)
}

// A chainer turns the scopes of one unit into locations.
type chainer struct {
	unit       *unit
	lines      *lineTable
	functions  *functions
	paths      map[uint64]string // by the number of the file
	whyUnnamed error             // the first reason for leaving out an inlined call
}

func (c *chainer) chain(innermost *scope, at position) (chain []symtab.Location) {
	if innermost == nil && at.known { // assembly has lines but may have no functions
		return []symtab.Location{c.location(function{}, at)}
	}
	for s := innermost; s != nil; s = s.parent {
		if s.function == nil {
			s.function = new(c.functions.of(c.unit, &s.entry, 0))
		}
		if s.function.name == "" && s.parent != nil {
			// What it called goes too, which would otherwise seem to be called by its caller.
			chain = chain[:0]
			c.whyUnnamed = cmp.Or(c.whyUnnamed, s.function.err, errNameless)
		} else {
			chain = append(chain, c.location(*s.function, at))
		}
		values := &s.entry.values
		at = position{values[attrCallFile].number, values[attrCallLine].number, values[attrCallColumn].number, values[attrCallFile].present()}
	}
	slices.Reverse(chain)
	return chain
}

func (c *chainer) location(f function, at position) symtab.Location {
	l := symtab.Location{Function: f.name, StartFile: f.file, StartLine: f.line, Line: bounded(at.line), Column: bounded(at.column)}
	if at.known {
		if _, ok := c.paths[at.file]; !ok {
			c.paths[at.file] = c.lines.path(at.file)
		}
		l.File = c.paths[at.file]
	}
	return l
}

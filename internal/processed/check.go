package processed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/processed/jsonstream"
)

// A checker finds what is wrong with a decoded Document. The viewer checks
// almost nothing itself: most faults load, and then show wrong numbers.
type checker struct {
	*Document
	*problems
	version int
	quickly bool // leaves out the long checks that can find nothing Broken
	schemas map[string]bool
	fields  map[fieldID]FieldFormat
}

func (c *checker) check() {
	c.checkMeta()
	c.need(Wrong, "", c.keys, "libs")
	if c.version >= SharedTables {
		c.checkTables(&c.shared)
	}
	c.checkThreads()
	c.checkFacts()
	for _, counter := range c.Counters {
		c.checkCounter(counter)
	}
}

func (c *checker) need(s Severity, path string, seen keySet, keys ...string) {
	for _, key := range keys {
		if kind := seen[key]; kind == jsonstream.Invalid || kind == jsonstream.Null {
			c.add(s, path+key, "is %v", kind)
		}
	}
}

func (c *checker) oneOf(path, value string, allowed []string) {
	if !slices.Contains(allowed, value) {
		c.add(Wrong, path, "%.80q is not one of %q", value, allowed)
	}
}

// whole reports whether a table is there with all its columns, each of its
// length. Nothing else can be checked in one that is not.
func (c *checker) whole(t *Table, path string, specs []columnSpec) bool {
	if t == nil {
		c.add(Broken, path, "is missing")
		return false
	}
	if t.broken {
		return false
	}
	fault := func(path, format string, args ...any) {
		c.add(Broken, path, format, args...)
		t.broken = true
	}
	if !t.hasLength {
		fault(path+".length", "is missing, or not a number of rows up to %d", MaxRows)
	}
	for _, spec := range specs {
		switch column := t.Columns[spec.name]; {
		case column == nil && spec.since <= c.version && c.version < spec.until:
			fault(path+"."+spec.name, "is missing or null, and version %d needs it", c.version)
		case column != nil && column.len != t.Len && strings.HasPrefix(spec.name, FactsKey):
			c.add(Warning, column.path, "has %d rows, but %s.length is %d, so it is ignored", column.len, path, t.Len)
			delete(t.Columns, spec.name)
		case column != nil && t.hasLength && column.len != t.Len:
			fault(column.path, "has %d rows, but %s.length is %d", column.len, path, t.Len)
		}
	}
	return !t.broken
}

// A target is what the cells of a column point into.
type target struct {
	name string
	rows int // negative if unknown
}

func tableTarget(name string, t *Table) target {
	if t == nil || !t.hasLength {
		return target{name, -1}
	}
	return target{name, t.Len}
}

func (t *Tables) stringTarget() target {
	if t.Strings == nil {
		return target{"stringArray", -1}
	}
	return target{"stringArray", t.Strings.Len()}
}

func (c *checker) categoryTarget() target {
	if c.Meta.Categories == nil {
		return target{"meta.categories", -1}
	}
	return target{"meta.categories", len(c.Meta.Categories)}
}

func (t target) lacks(index int64) bool { return index < 0 || t.rows >= 0 && index >= int64(t.rows) }

// indexes checks that each cell is a row of the target, or one of none.
func (c *checker) indexes(column *Column, to target, none ...int64) {
	if column.allWithin(0, int64(to.rows)-1, none) {
		return
	}
	for row, v := range column.ints() {
		if to.lacks(v) && !slices.Contains(none, v) {
			c.addRow(Broken, column.path, row, "", "%v is not an index into %s, which has %d rows", cell(v), to.name, max(to.rows, 0))
		}
	}
}

// within checks that each cell is between low and high, or one of none.
func (c *checker) within(s Severity, column *Column, low, high int64, none ...int64) {
	if column.allWithin(low, high, none) {
		return
	}
	for row, v := range column.ints() {
		if (v < low || v > high) && !slices.Contains(none, v) {
			c.addRow(s, column.path, row, "", "%v is not between %d and %d", cell(v), low, high)
		}
	}
}

// A cell prints as it stands in the file.
type cell int64

func (v cell) String() string {
	if v == Null {
		return "null"
	}
	return fmt.Sprint(int64(v))
}

func millis(nanos int64) string { return fmt.Sprint(float64(nanos)/1e6, " ms") }

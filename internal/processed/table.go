package processed

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/fxprof/fxprof/internal/processed/jsonstream"
	"github.com/fxprof/fxprof/internal/tables"
)

// Null is the value of a null cell in a column of integers.
const Null = tables.None

// A cellType says how a column's cells are decoded.
type cellType uint8

const (
	integers    cellType = iota
	booleans             // as 0 and 1
	rounded              // any number, to the nearest integer
	thousandths          // any number, times 1000
	times                // milliseconds, as nanoseconds
	floats
	texts    // strings or null
	payloads // markers' data, kept as JSON until the schemas are known
	counted  // anything: only the number of cells matters
)

// A Column is one array of a Table, in less memory than its JSON took.
type Column struct {
	path   string
	len    int
	blocks tables.Blocks // of any cells but the following
	floats tables.Column
	texts  map[int]string
	json   []byte
}

// Cells returns a reader of a column of integers or times. A nil column has nulls without end.
func (c *Column) Cells() *Cells { return &Cells{column: c} }

// Cells reads a Column in order.
type Cells struct {
	column    *Column
	block     []int64
	at, later int // in block, and the number of the next
}

// Int returns the next cell, which may be Null.
func (c *Cells) Int() int64 {
	if c.at == len(c.block) {
		c.nextBlock()
	}
	c.at++
	return c.block[c.at-1]
}

// Block returns the next cells, as many as any other column of the table gives at
// this point, or more. Do not mix it with Int.
func (c *Cells) Block() []int64 {
	c.nextBlock()
	return c.block
}

var nulls = slices.Repeat([]int64{Null}, tables.BlockSize)

func (c *Cells) nextBlock() {
	c.at = 0
	if c.column == nil || c.later == c.column.blocks.Len() {
		c.block = nulls
		return
	}
	c.block = c.column.blocks.Block(c.later, c.block)
	c.later++
}

// Floats returns a reader of a column of floats, in which null is NaN. A nil column has zeros without end.
func (c *Column) Floats() *tables.Reader {
	if c == nil {
		return new(tables.Reader)
	}
	return new(c.floats.Reader())
}

func (c *Column) ints() iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		cells := Cells{column: c}
		for c != nil && cells.later < c.blocks.Len() {
			first := cells.later * tables.BlockSize
			for i, v := range cells.Block() {
				if !yield(first+i, v) {
					return
				}
			}
		}
	}
}

// allWithin is a quick way to see that each cell is between low and high, or one of none.
func (c *Column) allWithin(low, high int64, none []int64) bool {
	if c == nil {
		return true
	}
	if slices.Contains(none, low-1) {
		low--
	}
	b := &c.blocks
	return (!b.HasNone || slices.Contains(none, Null)) && (!b.HasNumber || low <= b.Min && b.Max <= high)
}

// Payloads yields the values of a markers.data column.
func (c *Column) Payloads() iter.Seq2[int, jsonstream.Value] {
	return func(yield func(int, jsonstream.Value) bool) {
		r := jsonstream.NewBytesReader(c.json)
		for i := 0; i < c.len && yield(i, r.Value()); i++ {
		}
	}
}

// A Table is an object of columns. A nil Table is one that is missing.
type Table struct {
	Len        int
	Columns    map[string]*Column // those that are present
	WeightType string

	path      string
	hasLength bool
	broken    bool // its columns cannot be read side by side
	expanded  map[string][]int32
}

// Column returns a column, or nil if it or the table is missing.
func (t *Table) Column(name string) *Column {
	if t == nil {
		return nil
	}
	return t.Columns[name]
}

// Rows returns the number of rows, which is 0 for a missing table.
func (t *Table) Rows() int {
	if t == nil {
		return 0
	}
	return t.Len
}

// TimeBlocks yields the times of the rows, whichever column holds them, in step with Cells.Block.
func (t *Table) TimeBlocks() iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		absolute := t.Column("time")
		cells := Cells{column: cmp.Or(absolute, t.Column("timeDeltas"))}
		var at int64
		for cells.column != nil && cells.later < cells.column.blocks.Len() {
			block := cells.Block()
			for i := 0; absolute == nil && i < len(block); i++ {
				at += block[i]
				block[i] = at
			}
			if !yield(block) {
				return
			}
		}
	}
}

// Times yields the rows and their times.
func (t *Table) Times() iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		row := 0
		for block := range t.TimeBlocks() {
			for _, at := range block {
				row++
				if !yield(row-1, at) {
					return
				}
			}
		}
	}
}

// expand returns a column for random access. Null and what does not fit become -1.
// The result is kept, as many threads may share the table, and must not be changed.
func (t *Table) expand(name string) []int32 {
	if t.expanded == nil {
		t.expanded = map[string][]int32{}
	}
	column := t.Column(name)
	if column == nil || !column.blocks.HasNumber || column.len != t.Len { // most are so, and can share their memory
		name, column = "", nil
	}
	if out, ok := t.expanded[name]; ok {
		return out
	}
	out := make([]int32, t.Len)
	t.expanded[name] = out
	cells := column.Cells()
	for part := range slices.Chunk(out, tables.BlockSize) {
		for i, v := range cells.Block()[:len(part)] {
			part[i] = int32(v)
			if v < 0 || v > math.MaxInt32 {
				part[i] = -1
			}
		}
	}
	return out
}

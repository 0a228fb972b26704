package format

import (
	"iter"
	"math"

	"github.com/fxprof/fxprof/internal/jsonstream"
	"github.com/fxprof/fxprof/internal/tables"
)

// Null is the value of a null cell in a column of integers.
const Null = math.MinInt64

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
	path  string
	len   int
	cells tables.Column
	texts map[int]string
	json  []byte
}

func (c *Column) appendInt(v int64) {
	if v == Null {
		c.cells.Append(0)
	} else {
		c.cells.Append(uint64(v<<1) ^ uint64(v>>63) + 1)
	}
}

// Cells returns a reader of the column. A nil column has nulls without end.
func (c *Column) Cells() *Cells {
	if c == nil {
		return &Cells{}
	}
	return &Cells{c.cells.Reader()}
}

// Cells reads a Column in order.
type Cells struct{ r tables.Reader }

// Int returns the next cell of a column of integers or times, which may be Null.
func (c *Cells) Int() int64 {
	v := c.r.Next()
	if v == 0 {
		return Null
	}
	return tables.Signed(v - 1)
}

// Float returns the next cell of a column of floats, or NaN for null.
func (c *Cells) Float() float64 { return c.r.NextFloat() }

func (c *Column) ints() iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		cells := c.Cells()
		for i := 0; c != nil && i < c.len && yield(i, cells.Int()); i++ {
		}
	}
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

// Times yields the times of the rows, whichever column holds them.
func (t *Table) Times() iter.Seq2[int, int64] {
	if c := t.Column("time"); c != nil {
		return c.ints()
	}
	return func(yield func(int, int64) bool) {
		var sum int64
		for i, delta := range t.Column("timeDeltas").ints() {
			if sum += delta; !yield(i, sum) {
				return
			}
		}
	}
}

// expand returns a column for random access. Null and what does not fit become -1.
// The result is kept, as many threads may share the table.
func (t *Table) expand(name string) []int32 {
	if out, ok := t.expanded[name]; ok {
		return out
	}
	if t.expanded == nil {
		t.expanded = map[string][]int32{}
	}
	out := make([]int32, t.Len)
	t.expanded[name] = out
	cells := t.Column(name).Cells()
	for i := range out {
		if v := cells.Int(); v < 0 || v > math.MaxInt32 {
			out[i] = -1
		} else {
			out[i] = int32(v)
		}
	}
	return out
}

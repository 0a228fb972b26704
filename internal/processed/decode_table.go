package processed

import (
	"math"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/processed/jsonstream"
)

func (d *decoder) checkRow(i int) {
	if i >= MaxRows {
		d.Fail("a column has more than the limit of %d rows", MaxRows)
	}
}

func (d *decoder) stringArray() *Strings {
	if !d.is(jsonstream.Array) {
		return nil
	}
	s, path := &Strings{used: &d.doc.stringUse}, d.Path()
	var text strings.Builder
	for i := range d.Elements() {
		d.checkRow(i)
		if d.Kind() == jsonstream.String {
			text.Write(d.Bytes())
		} else {
			d.addRow(Broken, path, i, "", "is %v, not a string", d.Kind())
			d.Skip()
		}
		s.ends = append(s.ends, uint32(text.Len()))
	}
	s.text = text.String()
	return s
}

func (d *decoder) table(specs []columnSpec) *Table {
	t := &Table{path: d.Path(), Columns: map[string]*Column{}}
	t.broken = !d.is(jsonstream.Object)
	if t.broken {
		return t
	}
	for key := range d.Members() {
		i := slices.IndexFunc(specs, func(s columnSpec) bool { return s.name == key })
		switch {
		case key == "length":
			v := d.Value()
			n, exact, fits := v.Number.Scaled(0)
			t.Len, t.hasLength = int(n), v.Kind == jsonstream.Numeric && exact && fits && 0 <= n && n <= MaxRows
		case key == "weightType":
			t.WeightType = d.Value().Text
		case i < 0 || d.Kind() == jsonstream.Null:
			d.Skip()
		case d.container != nil && d.Kind() == jsonstream.Object:
			t.Columns[key] = d.slabColumn(specs[i].cells)
		case d.is(jsonstream.Array):
			t.Columns[key] = d.column(specs[i].cells)
		default:
			t.broken = true
		}
	}
	return t
}

// decimals says by what power of ten cells are multiplied, in the way of jsonstream.Run.
var decimals = [counted + 1]int{booleans: -1, thousandths: 3, times: jsonstream.MilliDecimals}

func (d *decoder) column(cells cellType) *Column {
	c := &Column{path: d.Path()}
	block := d.block[:0]
	for range d.Elements() {
		if cells != texts && cells != payloads {
			n := d.Run(block[len(block):cap(block)-1], decimals[cells])
			block, c.len = block[:len(block)+n], c.len+n
		}
		if cells == floats {
			for _, v := range block {
				c.floats.AppendFloat(floatOf(v))
			}
			block = block[:0]
		}
		d.checkRow(c.len)
		block = append(block, d.cell(c, cells))
		c.len++
		if cells >= floats {
			block = block[:0]
		} else if len(block) == cap(block) {
			c.blocks.Append(block)
			block = block[:0]
		}
	}
	if len(block) > 0 {
		c.blocks.Append(block)
	}
	return c
}

func floatOf(v int64) float64 {
	if v == Null {
		return math.NaN()
	}
	return float64(v)
}

// cell reads the next one of a column. It returns those that go into blocks, and keeps the others itself.
func (d *decoder) cell(c *Column, cells cellType) int64 {
	switch kind := d.Kind(); {
	case kind == jsonstream.Numeric && cells <= floats && cells != booleans:
		return d.number(c, cells, d.Number())
	case cells == counted:
		d.Skip()
	case cells == payloads:
		c.json = append(d.Raw(c.json), ' ')
	case kind == jsonstream.Bool && cells == booleans:
		if d.Bool() {
			return 1
		}
		return 0
	case kind == jsonstream.String && cells == texts:
		if c.texts == nil {
			c.texts = map[int]string{}
		}
		c.texts[c.len] = string(d.Bytes())
	default:
		if kind != jsonstream.Null {
			d.addRow(Broken, c.path, c.len, "", "cannot be %v", kind)
		}
		d.Skip()
		if cells == floats {
			c.floats.AppendFloat(math.NaN())
		}
	}
	return Null
}

func (d *decoder) number(c *Column, cells cellType, n jsonstream.Number) int64 {
	if cells == floats {
		v := n.Float()
		c.floats.AppendFloat(v)
		if math.IsInf(v, 0) {
			d.addRow(Broken, c.path, c.len, "", "%v is out of range", n)
		}
		return Null
	}
	v, exact, fits := n.Scaled(decimals[cells])
	if !fits {
		d.addRow(Broken, c.path, c.len, "", "%v is out of range", n)
	} else if !exact && cells == integers {
		d.addRow(Broken, c.path, c.len, "", "%v is not an integer", n.Float())
	}
	return max(v, Null+1)
}

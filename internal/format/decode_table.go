package format

import (
	"math"
	"slices"

	"github.com/fxprof/fxprof/internal/jsonstream"
)

func (d *decoder) checkRow(i int) {
	if i == MaxRows {
		d.Fail("a column has more than the limit of %d rows", MaxRows)
	}
}

func (d *decoder) stringArray() *Strings {
	if !d.is(jsonstream.Array) {
		return nil
	}
	s, path := &Strings{used: &d.doc.stringUse}, d.Path()
	for i := range d.Elements() {
		if d.checkRow(i); d.Kind() == jsonstream.String {
			s.text = append(s.text, d.Bytes()...)
		} else {
			d.addRow(Broken, path, i, "", "is %v, not a string", d.Kind())
			d.Skip()
		}
		s.ends = append(s.ends, uint32(len(s.text)))
	}
	return s
}

func (d *decoder) table(specs []columnSpec) *Table {
	t := &Table{path: d.Path(), Columns: map[string]*Column{}}
	if t.broken = !d.is(jsonstream.Object); t.broken {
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
		case d.is(jsonstream.Array):
			t.Columns[key] = d.column(specs[i].cells)
		default:
			t.broken = true
		}
	}
	return t
}

func (d *decoder) column(cells cellType) *Column {
	c := &Column{path: d.Path()}
	for i := range d.Elements() {
		d.checkRow(i)
		c.len++
		switch kind := d.Kind(); {
		case kind == jsonstream.Numeric && cells <= floats && cells != booleans:
			d.number(c, cells, d.Number())
		case cells == counted:
			d.Skip()
		case cells == payloads:
			c.json = append(d.Raw(c.json), ' ')
		case kind == jsonstream.Bool && cells == booleans:
			var v int64
			if d.Bool() {
				v = 1
			}
			c.appendInt(v)
		case kind == jsonstream.String && cells == texts:
			if c.texts == nil {
				c.texts = map[int]string{}
			}
			c.texts[i] = string(d.Bytes())
		default:
			if kind != jsonstream.Null {
				d.addRow(Broken, c.path, i, "", "cannot be %v", kind)
			}
			if d.Skip(); cells == floats {
				c.cells.AppendFloat(math.NaN())
			} else {
				c.appendInt(Null)
			}
		}
	}
	return c
}

func (d *decoder) number(c *Column, cells cellType, n jsonstream.Number) {
	var decimals int
	switch cells {
	case floats:
		v := n.Float()
		if c.cells.AppendFloat(v); math.IsInf(v, 0) {
			d.addRow(Broken, c.path, c.len-1, "", "%v is out of range", n)
		}
		return
	case thousandths:
		decimals = 3
	case times:
		decimals = jsonstream.MilliDecimals
	}
	v, exact, fits := n.Scaled(decimals)
	if !fits {
		d.addRow(Broken, c.path, c.len-1, "", "%v is out of range", n)
	} else if !exact && cells == integers {
		d.addRow(Broken, c.path, c.len-1, "", "%v is not an integer", n.Float())
	}
	c.appendInt(max(v, Null+1))
}

package processed

import (
	"math"

	"github.com/fxprof/fxprof/internal/processed/jslb"
	"github.com/fxprof/fxprof/internal/processed/jsonstream"
)

// slabColumn reads a reference to a slab of numbers, and returns them as a column.
func (d *decoder) slabColumn(cells cellType) *Column {
	c := &Column{path: d.Path()}
	reference := d.Value()
	index, exact, fits := reference.Get(jslb.ReferenceKey).Number.Scaled(0)
	if len(reference.Items) != 1 || reference.Get(jslb.ReferenceKey).Kind != jsonstream.Numeric || !exact || !fits || cells == texts || cells == payloads {
		d.Fail("the column is neither an array nor a JSLB slab that suits it")
		return c
	}
	slab, err := d.container.Slab(index)
	if err != nil {
		d.Fail("%w", err)
		return c
	}
	d.checkRow(slab.Len() - 1)
	if d.Err() != nil {
		return c
	}
	c.len = slab.Len()
	scale := math.Pow10(max(decimals[cells], 0))
	block := d.block[:0]
	for row := 0; row < c.len && cells != counted; row++ {
		v := slab.At(row)
		scaled := math.Round(v * scale)
		switch {
		case math.IsNaN(v) || math.IsInf(v, 0) || cells != floats && math.Abs(scaled) >= 1<<63:
			d.addRow(Broken, c.path, row, "", "%v is out of range", v)
			scaled = 0
		case cells == integers && scaled != v:
			d.addRow(Broken, c.path, row, "", "%v is not an integer", v)
		}
		if cells == floats {
			c.floats.AppendFloat(v)
			continue
		}
		block = append(block, int64(scaled))
		if len(block) == cap(block) || row == c.len-1 {
			c.blocks.Append(block)
			block = block[:0]
		}
	}
	return c
}

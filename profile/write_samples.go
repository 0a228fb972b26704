package profile

import (
	"slices"

	"github.com/fxprof/fxprof/internal/processed/jsonstream"
	"github.com/fxprof/fxprof/internal/tables"
)

// orderedSamples returns the thread's samples as they are written.
func (th *Thread) orderedSamples() *sampleColumns {
	if !th.samples.unordered && len(th.spans) == 0 {
		return &th.samples
	}
	ordered := new(sampleColumns)
	for r := range th.orderedRows() {
		ordered.addRow(r)
	}
	return ordered
}

func (w *writer) writeSamples(th *Thread) {
	c := th.orderedSamples()
	w.Key("samples").BeginObject()
	w.writeSampleStacks(c)
	w.writeSampleTimes(c)
	if !c.cpus.Empty() {
		w.Key("threadCPUDelta").BeginArray()
		for batch := range c.cpus.Batches(c.count) {
			for i, packed := range batch {
				batch[i] = uint64(unpackCPU(packed))
			}
			w.Decimals(batch, jsonstream.MicroDecimals)
		}
		w.EndArray()
	}
	if c.weights.Empty() {
		w.Key("weight").Null()
	} else {
		weights := c.weights.Reader()
		w.column("weight", c.count, func(int) { w.Float(weights.NextFloat()) })
	}
	w.Key("weightType").String(string(th.WeightType()))
	w.endTable(c.count)
}

func (w *writer) writeSampleStacks(c *sampleColumns) {
	w.Key("stack").BeginArray()
	for batch := range c.nodes.Batches(c.count) {
		if slices.Contains(batch, 0) { // some are null
			for _, node := range batch {
				w.stack(uint32(node))
			}
			continue
		}
		for i, node := range batch {
			batch[i] = uint64(w.frames.stackRow(uint32(node)) - 1)
		}
		w.Decimals(batch, 0)
	}
	w.EndArray()
}

func (w *writer) writeSampleTimes(c *sampleColumns) {
	if c.extent.end-c.extent.start < 0 { // a gap would not fit a Duration
		w.Key("time").BeginArray()
		for r := range c.rows() {
			w.Millis(int64(r.time))
		}
		w.EndArray()
		return
	}
	w.Key("timeDeltas").BeginArray()
	var gap int64
	first := true
	for batch := range c.times.Batches(c.count) {
		for i, change := range batch {
			gap += tables.Signed(change)
			batch[i] = uint64(gap)
		}
		if first { // only that one can be negative
			w.Millis(int64(batch[0]))
			batch, first = batch[1:], false
		}
		w.Decimals(batch, jsonstream.MilliDecimals)
	}
	w.EndArray()
}

// stack writes the row of a node in the file's stack table.
func (w *writer) stack(node uint32) {
	if node == 0 {
		w.Null()
	} else {
		w.Uint(uint64(w.frames.stackRow(node) - 1))
	}
}

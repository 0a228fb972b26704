package profile

import (
	"math"
	"strconv"

	"github.com/fxprof/fxprof/internal/processed"
	"github.com/fxprof/fxprof/internal/processed/jsonstream"
)

func (w *writer) writeMarkers(th *Thread) {
	c := &th.markers
	if c.inTimeline {
		w.Key("showMarkersInTimeline").Bool(true)
	}
	column := func(key string, value func(markerHead)) {
		w.Key(key).BeginArray()
		for head := range c.allHeads() {
			value(head)
		}
		w.EndArray()
	}
	w.Key("markers").BeginObject()
	column("name", func(h markerHead) { w.Uint(uint64(w.strings.intern(w.p.text(h.name)))) })
	column("phase", func(h markerHead) { w.Uint(uint64(h.timing.Phase)) })
	column("startTime", func(h markerHead) { w.optionalTime(h.timing.Start, h.timing.Phase != PhaseIntervalEnd) })
	column("endTime", func(h markerHead) {
		w.optionalTime(h.timing.End, h.timing.Phase == PhaseInterval || h.timing.Phase == PhaseIntervalEnd)
	})
	column("category", func(h markerHead) { w.Uint(uint64(w.p.categories.place(max(h.category, 1)).category)) })

	payloads := c.payloads.Reader()
	var values []Value
	w.column("data", c.count, func(int) {
		var schema schemaID
		var node uint32
		schema, node, values = w.p.loadPayload(&payloads, values[:0])
		w.writePayload(schema, node, values)
	})
	w.endTable(c.count)
}

func (w *writer) writePayload(schema schemaID, node uint32, values []Value) {
	if schema == 0 && node == 0 {
		w.Null()
		return
	}
	w.BeginObject()
	if schema != 0 {
		row := w.p.schemas.row(schema)
		w.Key("type").String(row.Name)
		for i, v := range values {
			if v.IsZero() {
				continue
			}
			if w.Key(row.Fields[i].Key); row.shapes[i].encoding == processed.StringIndex {
				w.Uint(uint64(w.strings.intern(v.text)))
			} else {
				writeValue(w.Writer, row.shapes[i], v)
			}
		}
	}
	if node != 0 {
		w.Key("cause").BeginObject()
		w.Key("stack")
		w.stack(node)
		w.EndObject()
	}
	w.EndObject()
}

// writeValue writes a value that has shape s and needs no string array.
func writeValue(w *jsonstream.Writer, s shape, v Value) {
	switch s.encoding {
	case processed.Literal:
		w.String(v.text)
	case processed.Millis:
		w.Millis(int64(v.bits))
	case processed.Micros:
		w.Micros(int64(v.bits))
	case processed.Nanos:
		w.Int(int64(v.bits))
	case processed.PID:
		w.String(strconv.FormatFloat(math.Float64frombits(v.bits), 'f', -1, 64))
	case processed.List:
		w.BeginArray()
		for _, item := range v.items {
			w.String(item.text)
		}
		w.EndArray()
	case processed.Rows:
		w.BeginArray()
		for _, row := range v.items {
			w.BeginArray()
			for i, cell := range row.items {
				writeValue(w, s.cells[i], cell)
			}
			w.EndArray()
		}
		w.EndArray()
	default:
		w.Float(math.Float64frombits(v.bits))
	}
}

package profile

import "github.com/fxprof/fxprof/internal/tables"

// What the format writes for an optional that is absent.
const null, minusOne = "null", "-1"

func (w *writer) writeShared() {
	w.Key("shared").BeginObject()
	w.writeStackTable()
	w.writeFrameTable()
	w.writeFuncTable()
	w.writeResources()
	w.writeNativeSymbols()
	w.writeSources()
	w.Key("sourceLocationTable").Raw(`{"source":[],"line":[],"column":[],"length":0}`)

	w.Key("stringArray").BeginArray()
	for _, s := range w.strings.Rows {
		w.String(s)
	}
	for _, key := range w.frames.unnamed.Rows {
		w.HexString(uint64(uint32(key)))
	}
	w.EndArray()
	w.EndObject()
}

func (w *writer) index(i optional, absent string) {
	if i == 0 {
		w.Raw(absent)
	} else {
		w.Uint(uint64(i - 1))
	}
}

// positive writes a line, column or size, of which 0 is unknown.
func (w *writer) positive(n uint32) {
	if n == 0 {
		w.Null()
	} else {
		w.Uint(uint64(n))
	}
}

func (w *writer) writeStackTable() {
	p, l := w.p, &w.frames
	nodes := uint32(p.stacks.Len())
	w.Key("stackTable").BeginObject()

	w.Key("frame").BeginArray()
	for _, frame := range p.stackFrames[1:] {
		for row, end := l.rowsOf(frame); row < end; row++ {
			w.Uint(uint64(row))
		}
	}
	w.EndArray()

	w.Key("prefixOffset").BeginArray()
	for node := uint32(1); node < nodes; node++ {
		first := l.stackRow(node-1) + 1
		if parent := p.stacks.Parent(node); parent == 0 {
			w.Uint(0)
		} else {
			w.Uint(uint64(first - l.stackRow(parent)))
		}
		for range l.stackRow(node) - first {
			w.Uint(1) // an inlined call follows its caller
		}
	}
	w.EndArray()
	w.endTable(int(l.stackRow(nodes - 1)))
}

func (w *writer) writeFrameTable() {
	l := &w.frames
	column := func(key string, c *tables.Column, value func(uint32)) {
		r := c.Reader()
		w.column(key, l.rows, func(int) { value(uint32(r.Next())) })
	}
	category := func(key string, part func(categoryPlace) uint32) {
		column(key, &l.categories, func(id categoryID) {
			if id == 0 {
				w.Null()
			} else {
				w.Uint(uint64(part(w.p.categories.place(id))))
			}
		})
	}
	w.Key("frameTable").BeginObject()
	column("func", &l.funcs, func(v uint32) { w.Uint(uint64(v>>1 + v&1*uint32(len(l.named.Rows)))) })
	column("lib", &l.libs, func(v uint32) { w.index(v, minusOne) })
	column("address", &l.addresses, func(v uint32) { w.index(v, minusOne) })
	column("inlineDepth", &l.inlineDepths, func(v uint32) { w.Uint(uint64(v)) })
	column("nativeSymbol", &l.symbols, func(v uint32) { w.index(v, null) })
	category("category", func(p categoryPlace) uint32 { return p.category })
	category("subcategory", func(p categoryPlace) uint32 { return p.subcategory })
	column("line", &l.lines, w.positive)
	column("column", &l.columns, w.positive)
	w.Key("innerWindowID").Repeat("0", l.rows)
	w.Key("originalLocation").Repeat(null, l.rows)
	w.endTable(l.rows)
}

func (w *writer) writeFuncTable() {
	named, unnamed := w.frames.named.Rows, w.frames.unnamed.Rows
	n := len(named) + len(unnamed)
	// Unnamed functions differ only in their names and resources.
	column := func(key string, value func(*funcRow), rest string) {
		w.Key(key).BeginArray()
		for i := range named {
			value(&named[i])
		}
		w.Run(rest, len(unnamed))
		w.EndArray()
	}
	w.Key("funcTable").BeginObject()
	w.column("name", n, func(i int) {
		if i < len(named) {
			w.Uint(uint64(named[i].name))
		} else {
			w.Uint(uint64(len(w.strings.Rows) + i - len(named)))
		}
	})
	w.column("resource", n, func(i int) {
		if i < len(named) {
			w.index(named[i].resource, minusOne)
		} else {
			w.index(optional(unnamed[i-len(named)]>>32), minusOne)
		}
	})
	column("source", func(f *funcRow) { w.index(f.source, null) }, null)
	column("lineNumber", func(f *funcRow) { w.positive(f.line) }, null)
	column("columnNumber", func(f *funcRow) { w.positive(f.column) }, null)
	column("isJS", func(f *funcRow) { w.Bool(f.js) }, "false")
	column("relevantForJS", func(f *funcRow) { w.Bool(f.relevantForJS) }, "false")
	w.Key("originalLocation").Repeat(null, n)
	w.endTable(n)
}

func (w *writer) writeResources() {
	const libraryResource = "1"
	rows := w.frames.resources.Rows
	w.Key("resourceTable").BeginObject()
	w.column("name", len(rows), func(i int) { w.Uint(uint64(rows[i].name)) })
	w.Key("host").Repeat(null, len(rows))
	w.Key("type").Repeat(libraryResource, len(rows))
	w.endTable(len(rows))
}

func (w *writer) writeNativeSymbols() {
	rows := w.frames.nativeSymbols.Rows
	w.Key("nativeSymbols").BeginObject()
	w.column("libIndex", len(rows), func(i int) { w.Uint(uint64(rows[i].lib)) })
	w.column("address", len(rows), func(i int) { w.Uint(uint64(rows[i].address)) })
	w.column("name", len(rows), func(i int) { w.Uint(uint64(rows[i].name)) })
	w.column("functionSize", len(rows), func(i int) { w.positive(rows[i].size) })
	w.endTable(len(rows))
}

func (w *writer) writeSources() {
	rows := w.frames.sources.Rows
	w.Key("sources").BeginObject()
	w.column("filename", len(rows), func(i int) { w.Uint(uint64(rows[i])) })
	w.column("content", len(rows), func(i int) {
		if text, ok := w.p.Source(w.strings.Rows[rows[i]]); ok {
			w.String(text)
		} else {
			w.Null()
		}
	})
	w.Key("id").Repeat(null, len(rows))
	w.Key("startLine").Repeat("1", len(rows))
	w.Key("startColumn").Repeat("1", len(rows))
	w.Key("sourceMapURL").Repeat(null, len(rows))
	w.endTable(len(rows))
}

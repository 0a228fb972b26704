package processed

import "math"

// checkTables also brings flagged columns into their older form.
func (c *checker) checkTables(t *Tables) {
	text, libs := t.stringTarget(), target{"libs", len(c.Libs)}
	sources, locations := tableTarget("sources", t.sources), target{"sourceLocationTable", t.sourceLocations.Rows()}
	if t.Strings == nil {
		c.add(Broken, c.stringsHome(t)+".stringArray", "is missing")
	}
	if t == &c.shared {
		c.checkSources()
	}
	if c.whole(t.resources, t.path+".resourceTable", resourceColumns) {
		c.indexes(t.resources.Column("name"), text)
		c.indexes(t.resources.Column("host"), text, Null)
		c.within(Wrong, t.resources.Column("type"), 0, 5)
		if c.version < libOnFrames {
			c.indexes(t.resources.Column("lib"), libs, Null, -1)
		}
	}
	if c.whole(t.symbols, t.path+".nativeSymbols", symbolColumns) {
		c.indexes(t.symbols.Column("libIndex"), libs)
		c.indexes(t.symbols.Column("name"), text)
		c.within(Wrong, t.symbols.Column("address"), 0, math.MaxUint32, Null)
		c.within(Wrong, t.symbols.Column("functionSize"), -1, math.MaxUint32, Null)
	}
	if funcs := t.funcs; c.whole(funcs, t.path+".funcTable", funcColumns) {
		if c.version >= funcFlags {
			funcs.applyFlags(flaggedFuncColumns)
		}
		c.indexes(funcs.Column("name"), text)
		c.indexes(funcs.Column("resource"), tableTarget("resourceTable", t.resources), -1)
		c.indexes(funcs.Column("originalLocation"), locations, Null)
		c.within(Wrong, funcs.Column("lineNumber"), 0, math.MaxInt32, Null)
		c.within(Wrong, funcs.Column("columnNumber"), 0, math.MaxInt32, Null)
		if c.version < sharedSources {
			c.indexes(funcs.Column("fileName"), text, Null)
		} else {
			c.indexes(funcs.Column("source"), sources, Null)
		}
	}
	if frames := t.frames; c.whole(frames, t.path+".frameTable", frameColumns) {
		if c.version >= frameFlags {
			frames.applyFlags(flaggedFrameColumns)
		}
		c.indexes(frames.Column("func"), tableTarget("funcTable", t.funcs))
		c.indexes(frames.Column("nativeSymbol"), tableTarget("nativeSymbols", t.symbols), Null)
		c.indexes(frames.Column("originalLocation"), locations, Null)
		c.within(Wrong, frames.Column("inlineDepth"), 0, MaxInlineDepth)
		c.within(Wrong, frames.Column("line"), 0, math.MaxInt32, Null)
		c.within(Wrong, frames.Column("column"), 0, math.MaxInt32, Null)
		c.checkAddresses(frames, libs)
		c.checkCategoryColumns(frames)
	}
	if c.whole(t.stacks, t.path+".stackTable", stackColumns) {
		broken := c.counts[Broken]
		c.indexes(t.stacks.Column("frame"), tableTarget("frameTable", t.frames))
		c.checkPrefixes(t.stacks)
		if c.version < noStackCategories {
			c.checkCategoryColumns(t.stacks)
		}
		if c.counts[Broken] == broken && broken < MaxProblems && t.frames != nil && !t.frames.broken {
			c.checkInlining(t)
		}
	}
}

func (c *checker) stringsHome(t *Tables) string {
	if c.version >= sharedStrings {
		return c.shared.path
	}
	return t.path
}

func (c *checker) checkSources() {
	t := &c.shared
	if c.whole(t.sources, "shared.sources", sourceColumns) {
		c.indexes(t.sources.Column("filename"), t.stringTarget())
		c.indexes(t.sources.Column("sourceMapURL"), t.stringTarget(), Null)
	}
	const path = "shared.sourceLocationTable"
	if t.sourceLocations == nil && c.version >= originalLocations {
		c.add(Wrong, path, "is missing")
	} else if t.sourceLocations != nil && c.whole(t.sourceLocations, path, sourceLocationColumns) {
		c.indexes(t.sourceLocations.Column("source"), tableTarget("sources", t.sources))
	}
}

func (c *checker) checkAddresses(frames *Table, libs target) {
	addresses := frames.Column("address")
	c.within(Wrong, addresses, -1, math.MaxUint32)
	libCells := frames.Column("lib").Cells()
	for row, address := range addresses.ints() {
		if MaxAddress < address && address <= math.MaxUint32 && c.version < frameFlags {
			c.addRow(Warning, addresses.path, row, "", "%d does not fit the column's type, int32", address)
		}
		if lib := libCells.Int(); c.version >= libOnFrames && (lib == -1) != (address == -1) {
			c.addRow(Wrong, addresses.path, row, "", "is %v while the frame's lib is %v: unless both are set, the viewer drops both", cell(address), cell(lib))
		}
	}
	if c.version >= libOnFrames {
		c.indexes(frames.Column("lib"), libs, -1)
	}
}

func (c *checker) checkCategoryColumns(t *Table) {
	all, column := c.categoryTarget(), t.Column("subcategory")
	c.indexes(t.Column("category"), all, Null)
	categories := t.Column("category").Cells()
	for row, sub := range column.ints() {
		switch category := categories.Int(); {
		case all.lacks(category) || all.rows < 0:
		case sub == Null:
			c.addRow(Wrong, column.path, row, "", "is null, but the category is not")
		case sub < 0 || sub >= int64(len(c.Meta.Categories[category].Subcategories)):
			c.addRow(Broken, column.path, row, "", "%d is not an index into meta.categories[%d].subcategories", sub, category)
		}
	}
}

func (c *checker) checkPrefixes(stacks *Table) {
	const notEarlier = "%v does not lead to an earlier row, so the stack could be its own ancestor"
	if c.version < prefixOffsets {
		column := stacks.Column("prefix")
		for row, prefix := range column.ints() {
			if prefix != Null && (prefix < 0 || prefix >= int64(row)) {
				c.addRow(Broken, column.path, row, "", notEarlier, cell(prefix))
			}
		}
		return
	}
	column := stacks.Column("prefixOffset")
	for row, offset := range column.ints() {
		if offset < 0 || offset > int64(row) {
			c.addRow(Broken, column.path, row, "", notEarlier, cell(offset))
		}
	}
}

// checkInlining finds inlined frames that have nothing to be inlined into.
func (c *checker) checkInlining(t *Tables) {
	if t.depthColumn(c.version).allWithin(0, 0, nil) {
		return
	}
	depths := t.inlineDepths(c.version)
	stackDepths := make([]int32, 0, t.stacks.Len)
	for s := range t.Stacks(c.version) {
		deepest := int32(0)
		if s.Parent >= 0 {
			deepest = stackDepths[s.Parent] + 1
		}
		if depths[s.Frame] > deepest {
			c.addRow(Wrong, t.stacks.Column("frame").path, len(stackDepths), "",
				"%s[%d] makes the frame inlined at depth %d, where its callers allow %d", t.depthColumn(c.version).path, s.Frame, depths[s.Frame], deepest)
		}
		stackDepths = append(stackDepths, max(depths[s.Frame], 0))
	}
}

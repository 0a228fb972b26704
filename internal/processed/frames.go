package processed

import (
	"iter"
	"slices"
)

// A Stack is a row of the stack table.
type Stack struct {
	Parent int32 // an earlier row, or -1
	Frame  int32
}

// StackCount returns the number of rows that Stacks yields.
func (t *Tables) StackCount() int { return t.stacks.Len }

// Stacks yields the rows of the stack table.
func (t *Tables) Stacks(version int) iter.Seq[Stack] {
	return func(yield func(Stack) bool) {
		prefixes, offsets := t.stacks.Column("prefix").Cells(), t.stacks.Column("prefixOffset").Cells()
		for row, frame := range t.stacks.Column("frame").ints() {
			parent := int64(-1)
			if version < prefixOffsets {
				parent = max(prefixes.Int(), -1)
			} else if offset := offsets.Int(); offset > 0 {
				parent = int64(row) - offset
			}
			if !yield(Stack{int32(parent), int32(frame)}) {
				return
			}
		}
	}
}

func (t *Tables) depthColumn(version int) *Column {
	if version >= frameFlags {
		return t.frames.Column("flags")
	}
	return t.frames.Column("inlineDepth")
}

// inlineDepths gives an inlined frame the depth 1 in versions that only flag it.
func (t *Tables) inlineDepths(version int) []int32 {
	depths := make([]int32, t.frames.Len)
	for row, v := range t.depthColumn(version).ints() {
		if version >= frameFlags {
			v &= frameInlined
		}
		depths[row] = int32(min(max(v, 0), MaxInlineDepth))
	}
	return depths
}

// A Frame is a row of the frame table with its function, resource, source and
// symbol looked up, the same for every version. An index or an address is -1,
// and a line or a size 0, where there is none.
type Frame struct {
	Function, Resource, File             string
	Line, Column, StartLine, StartColumn int32
	JS, RelevantForJS                    bool
	Category, Subcategory                int32
	Lib, Address                         int32
	Symbol                               string
	SymbolAddress, SymbolSize            int32
	// InlineDepth is an upper bound: newer versions say only whether a frame is
	// inlined, and then it is one deeper than its caller.
	InlineDepth int32
	// Original is where the frame's originalLocation points, or zero.
	Original Location
}

// A Location is a place in a source file.
type Location struct {
	File         string
	Line, Column int32
}

// Frames returns the number of frames and a function that looks one up.
func (t *Tables) Frames(version int) (int, func(row int32) Frame) {
	frames, funcs := t.frames, t.funcs
	function, libs, addresses := frames.expand("func"), frames.expand("lib"), frames.expand("address")
	lines, columns, symbols := frames.expand("line"), frames.expand("column"), frames.expand("nativeSymbol")
	categories, subcategories := t.frameCategories()
	depths := t.inlineDepths(version)

	names, resources := funcs.expand("name"), funcs.expand("resource")
	startLines, startColumns := funcs.expand("lineNumber"), funcs.expand("columnNumber")
	files, flags := t.funcFiles(version), t.funcFlags(version)
	resourceNames, resourceLibs := t.resources.expand("name"), t.resources.expand("lib")
	symbolNames, symbolAddresses, symbolSizes := t.symbols.expand("name"), t.symbols.expand("address"), t.symbols.expand("functionSize")

	text := func(i int32) string { return t.Strings.At(int64(i)) }
	original := t.originalLocations(text)
	return frames.Len, func(row int32) Frame {
		fn := function[row]
		f := Frame{
			Function: text(names[fn]), File: text(files[fn]),
			Line: max(lines[row], 0), Column: max(columns[row], 0),
			StartLine: max(startLines[fn], 0), StartColumn: max(startColumns[fn], 0),
			JS: flags[fn]&funcIsJS != 0, RelevantForJS: flags[fn]&funcRelevantForJS != 0,
			Category: categories[row], Subcategory: max(subcategories[row], 0),
			Lib: -1, Address: addresses[row], InlineDepth: depths[row], Original: original(row),
		}
		if version >= frameFlags {
			f.InlineDepth *= MaxInlineDepth
		}
		if r := resources[fn]; r >= 0 {
			f.Resource, f.Lib = text(resourceNames[r]), resourceLibs[r]
		}
		if version >= libOnFrames {
			f.Lib = libs[row]
		}
		if s := symbols[row]; s >= 0 && symbolAddresses[s] >= 0 {
			f.Symbol, f.SymbolAddress, f.SymbolSize = text(symbolNames[s]), symbolAddresses[s], max(symbolSizes[s], 0)
		}
		return f
	}
}

func (t *Tables) originalLocations(text func(int32) string) func(row int32) Location {
	if t.sourceLocations.Rows() == 0 || t.sources.Rows() == 0 {
		return func(int32) Location { return Location{} }
	}
	locations, files := t.frames.expand("originalLocation"), t.sources.expand("filename")
	sources, lines, columns := t.sourceLocations.expand("source"), t.sourceLocations.expand("line"), t.sourceLocations.expand("column")
	return func(row int32) Location {
		i := locations[row]
		if i < 0 {
			return Location{}
		}
		return Location{text(files[sources[i]]), max(lines[i], 0), max(columns[i], 0)}
	}
}

// frameCategories takes them from the stacks if an old file has them only there.
func (t *Tables) frameCategories() (categories, subcategories []int32) {
	categories, subcategories = t.frames.expand("category"), t.frames.expand("subcategory")
	if t.frames.Column("category") == nil {
		categories, subcategories = slices.Clone(categories), slices.Clone(subcategories)
		ofStacks, subsOfStacks := t.stacks.expand("category"), t.stacks.expand("subcategory")
		for row, frame := range t.stacks.Column("frame").ints() {
			categories[frame], subcategories[frame] = ofStacks[row], subsOfStacks[row]
		}
	}
	return categories, subcategories
}

// funcFiles returns each function's file as an index of a string.
func (t *Tables) funcFiles(version int) []int32 {
	if version < sharedSources {
		return t.funcs.expand("fileName")
	}
	files, names := slices.Clone(t.funcs.expand("source")), t.sources.expand("filename")
	for i, source := range files {
		if source >= 0 {
			files[i] = names[source]
		}
	}
	return files
}

func (t *Tables) funcFlags(version int) []int32 {
	if version >= funcFlags {
		return t.funcs.expand("flags")
	}
	flags, relevant := slices.Clone(t.funcs.expand("isJS")), t.funcs.Column("relevantForJS").Cells()
	for i := range flags {
		flags[i] = max(flags[i], 0)
		if relevant.Int() == 1 {
			flags[i] |= funcRelevantForJS
		}
	}
	return flags
}

// Sources yields the name and text of each embedded source file.
func (d *Document) Sources() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		sources := d.shared.sources
		if d.Meta.Version < originalLocations {
			return
		}
		for row, name := range sources.Column("filename").ints() {
			if text, ok := sources.Column("content").texts[row]; ok && !yield(d.shared.Strings.At(name), text) {
				return
			}
		}
	}
}

// StackCount returns the number of rows in all the stack tables of a document that is not broken.
func (d *Document) StackCount() (n int) {
	if d.Meta.Version >= SharedTables {
		return d.shared.StackCount()
	}
	for _, th := range d.Threads {
		n += th.Tables.StackCount()
	}
	return n
}

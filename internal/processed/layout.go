package processed

// The versions at which the layout changed.
const (
	noStackCategories = 53
	schemaHasFields   = 55
	sharedStrings     = 56
	sharedSources     = 58
	SharedTables      = 60 // before it, each thread has its own
	sourcesHaveStarts = 61
	counterDisplay    = 62
	counterTooltips   = 63
	originalLocations = 64
	prefixOffsets     = 66
	libOnFrames       = 70
	frameFlags        = 71
	funcFlags         = 75
)

// A columnSpec is a column that a table can have. It must have it from version
// since up to, but not including, until.
type columnSpec struct {
	name         string
	cells        cellType
	since, until int
}

const never = NewestVersion + 1

func required(name string, cells cellType) columnSpec { return columnSpec{name, cells, 0, never} }
func optional(name string, cells cellType) columnSpec { return columnSpec{name, cells, never, never} }

func since(version int, name string, cells cellType) columnSpec {
	return columnSpec{name, cells, version, never}
}

func before(version int, name string, cells cellType) columnSpec {
	return columnSpec{name, cells, 0, version}
}

var (
	stackColumns = []columnSpec{
		required("frame", integers), before(prefixOffsets, "prefix", integers), since(prefixOffsets, "prefixOffset", integers),
		optional("category", integers), optional("subcategory", integers),
	}
	frameColumns = []columnSpec{
		required("func", integers), required("address", integers), required("nativeSymbol", integers),
		required("line", integers), required("column", integers), required("innerWindowID", counted),
		since(noStackCategories, "category", integers), since(noStackCategories, "subcategory", integers),
		since(originalLocations, "originalLocation", integers), since(libOnFrames, "lib", integers),
		before(frameFlags, "inlineDepth", integers), since(frameFlags, "flags", integers),
	}
	funcColumns = []columnSpec{
		required("name", integers), required("resource", integers), required("lineNumber", integers), required("columnNumber", integers),
		before(sharedSources, "fileName", integers), since(sharedSources, "source", integers),
		since(originalLocations, "originalLocation", integers),
		before(funcFlags, "isJS", booleans), before(funcFlags, "relevantForJS", booleans), since(funcFlags, "flags", integers),
	}
	resourceColumns = []columnSpec{
		required("name", integers), required("host", integers), required("type", integers), before(libOnFrames, "lib", integers),
	}
	symbolColumns = []columnSpec{
		required("libIndex", integers), required("address", integers), required("name", integers), required("functionSize", integers),
	}
	sourceColumns = []columnSpec{
		required("filename", integers), since(originalLocations, "content", texts), since(sourcesHaveStarts, "id", counted),
		since(sourcesHaveStarts, "startLine", counted), since(sourcesHaveStarts, "startColumn", counted),
		since(sourcesHaveStarts, "sourceMapURL", integers),
	}
	sourceLocationColumns = []columnSpec{required("source", integers), required("line", integers), required("column", integers)}

	sampleColumns = []columnSpec{
		required("stack", integers), optional("time", times), optional("timeDeltas", times),
		optional("weight", floats), optional("threadCPUDelta", thousandths),
		optional("eventDelay", counted), optional("responsiveness", counted),
		optional(LabelsColumn, integers), optional(KindColumn, integers), optional(OwnerColumn, integers),
	}
	markerColumns = []columnSpec{
		required("name", integers), required("phase", integers), required("category", integers),
		required("startTime", times), required("endTime", times), required("data", payloads),
	}
	allocationColumns = []columnSpec{
		required("time", times), required("stack", integers), required("weight", rounded),
		optional("memoryAddress", floats), optional("threadId", rounded),
	}
	counterColumns = []columnSpec{
		required("count", floats), optional("time", times), optional("timeDeltas", times), optional("number", rounded),
		optional(LevelColumn, floats),
	}
)

// From version 71 for frames and 75 for functions, a bit of the flags column
// says whether a cell has a value, where before it was null or -1.
type flagged struct {
	bit    int64
	column string
	absent int64
}

const frameInlined, funcIsJS, funcRelevantForJS = 1, 1, 2

var (
	flaggedFrameColumns = []flagged{
		{2, "address", -1}, {2, "lib", -1}, {4, "category", Null}, {4, "subcategory", Null},
		{8, "nativeSymbol", Null}, {16, "line", Null}, {32, "column", Null}, {64, "originalLocation", Null},
	}
	flaggedFuncColumns = []flagged{
		{4, "resource", -1}, {8, "source", Null}, {16, "lineNumber", Null}, {32, "columnNumber", Null}, {64, "originalLocation", Null},
	}
)

// applyFlags rewrites the columns in the older form, so that the rest of the
// package needs to know only that.
func (t *Table) applyFlags(columns []flagged) {
	for _, f := range columns {
		old := t.Columns[f.column]
		c, flags := &Column{path: old.path, len: old.len}, t.Columns["flags"].Cells()
		var block []int64
		for i := range old.blocks.Len() {
			block = old.blocks.Block(i, block)
			for k := range block {
				if flags.Int()&f.bit == 0 {
					block[k] = f.absent
				}
			}
			c.blocks.Append(block)
		}
		t.Columns[f.column] = c
	}
}

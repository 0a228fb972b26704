package dwarfsym

// These limits are far above what compilers produce. A few bytes can stand for an
// item, or refer to a long string, so without them a small file could take any
// amount of memory.
const (
	maxUnits         = 1 << 19 // of a file, without those that describe types
	maxUnitRanges    = 1 << 24 // of all units together
	maxAbbreviations = 1 << 16 // of a table
	maxFields        = 64      // of an abbreviation
	maxNesting       = 1 << 16 // of entries
	maxInlineDepth   = 1000
	maxPaths         = 1 << 20 // of a line table
	maxPath          = 4 << 10 // bytes
	maxName          = 1 << 20 // bytes
)

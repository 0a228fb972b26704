// Package elfnote finds the GNU build id among ELF notes.
package elfnote

import "github.com/fxprof/fxprof/internal/object/elffile"

// BuildID is [elffile.BuildIDIn].
var BuildID = elffile.BuildIDIn

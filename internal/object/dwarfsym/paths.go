package dwarfsym

import (
	"debug/dwarf"
	"path"
	"strings"
)

// paths gives each file of a unit the spelling that other units give it too. The
// viewer would otherwise show an inlined function once for each, and find no source.
//
// In DWARF 5, directory 0 is where the compiler ran, and the others are relative
// to it. debug/dwarf leaves them so, and does not say which one a file is in.
type paths struct {
	dir   string            // directory 0, or "." before DWARF 5
	known map[string]string // by what debug/dwarf gives
}

func newPaths(unit *dwarf.Entry, lines *dwarf.LineReader) paths {
	p := paths{dir: ".", known: map[string]string{"": ""}}
	if files := lines.Files(); len(files) == 0 || files[0] == nil { // before DWARF 5 there is no file 0
		return p
	}
	dir, _ := unit.Val(dwarf.AttrCompDir).(string)
	name, _ := unit.Val(dwarf.AttrName).(string)
	p.dir = path.Clean(dir)
	// LLVM puts the unit's own file into directory 0, even if it is "../a.c" or "/src/a.c".
	if joined := path.Join(dir, name); path.IsAbs(name) {
		p.known[joined] = path.Clean(name)
	} else {
		p.known[joined] = joined
	}
	return p
}

func (p paths) of(file *dwarf.LineFile) string {
	name, ok := p.known[file.Name]
	if !ok {
		if name = path.Clean(file.Name); !path.IsAbs(name) && !strings.HasPrefix(name, p.dir+"/") {
			name = path.Join(p.dir, name)
		}
		p.known[file.Name] = name
	}
	return name
}

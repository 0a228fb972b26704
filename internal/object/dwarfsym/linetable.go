package dwarfsym

import (
	"cmp"
	"fmt"
	"path"
)

// A lineTable is the header of a unit's table of lines.
type lineTable struct {
	files   []sourceFile // by the numbers that rows and entries use
	program reader

	instructionSize   uint8
	lineBase          int8
	lineRange         uint8
	operandsOfOpcodes []byte // the number that each standard opcode takes, from opcode 1 on
}

// A sourceFile has its path in parts, as few of a unit's files are ever asked for.
type sourceFile struct{ buildDir, dir, name string }

// path gives a file the spelling that other units give it too. An inlined function
// would otherwise be shown once for each.
func (f sourceFile) path() string {
	switch {
	case f.name == "":
		return ""
	case path.IsAbs(f.name):
		return path.Clean(f.name)
	case path.IsAbs(f.dir):
		return path.Join(f.dir, f.name)
	}
	return path.Join(f.buildDir, f.dir, f.name)
}

// path returns that of a file by its number, or "".
func (t *lineTable) path(file uint64) string {
	if file >= uint64(len(t.files)) {
		return ""
	}
	return t.files[file].path()
}

// readLineTable returns an empty table for a unit that has none, and with an error.
func (u *unit) readLineTable() (*lineTable, error) {
	offset := u.root.values[attrStmtList]
	if !offset.present() {
		return new(lineTable), nil
	}
	r := u.readerAt(u.file.line, offset.number)
	r.limitToLength()
	r.version = uint16(r.number(2))
	if r.version >= 5 {
		r.addressSize = r.U8()
		r.U8() // the size of a segment selector
	}
	headerSize := r.offset()
	t := &lineTable{program: r}
	t.program.Bytes(headerSize)
	t.instructionSize = r.U8()
	if r.version >= 4 {
		r.U8() // the operations in an instruction, which only VLIW machines have several of
	}
	r.U8() // whether rows start as statements
	t.lineBase, t.lineRange = int8(r.U8()), r.U8()
	t.operandsOfOpcodes = r.Bytes(uint64(r.U8()) - 1)

	buildDir, _ := u.textOf(&u.root, attrCompDir) // without it, paths stay relative
	if r.version >= 5 {
		t.files = u.readFiles(&r, buildDir)
	} else {
		t.files = readFilesBefore5(&r, buildDir)
	}
	if r.Short || t.program.Short || r.version < 2 || r.version > 5 || t.lineRange == 0 {
		return new(lineTable), fmt.Errorf("the DWARF line table at offset %#x is corrupt or cut short", offset.number)
	}
	return t, nil
}

func readFilesBefore5(r *reader, buildDir string) []sourceFile {
	dirs := []string{""}
	for dir := r.Text(); dir != ""; dir = r.Text() {
		dirs = append(dirs, dir)
	}
	files := []sourceFile{{}} // there is no file 0
	for name := r.Text(); name != ""; name = r.Text() {
		dir := r.ULEB()
		r.ULEB() // the time
		r.ULEB() // the size
		if dir >= uint64(len(dirs)) {
			r.fail()
			break
		}
		files = append(files, sourceFile{buildDir, dirs[dir], name})
	}
	return files
}

// readFiles reads those of DWARF 5, in which directory 0 is where the compiler ran.
func (u *unit) readFiles(r *reader, buildDir string) (files []sourceFile) {
	dirs := u.readPaths(r)
	if len(dirs) > 0 {
		buildDir = cmp.Or(dirs[0].name, buildDir)
		dirs[0].name = ""
	}
	for _, file := range u.readPaths(r) {
		if file.dir >= uint64(len(dirs)) {
			r.fail()
			break
		}
		files = append(files, sourceFile{buildDir, dirs[file.dir].name, file.name})
	}
	return files
}

type storedPath struct {
	name string
	dir  uint64
}

// readPaths reads a list of directories or of files, which describes its own fields.
func (u *unit) readPaths(r *reader) (paths []storedPath) {
	const contentPath, contentDirectoryIndex = 1, 2 // DW_LNCT_*
	type column struct {
		content uint64
		form    form
	}
	columns := make([]column, r.U8())
	for i := range columns {
		columns[i] = column{r.ULEB(), form(r.ULEB())}
	}
	for count := r.ULEB(); count > 0 && !r.Short; count-- {
		var p storedPath
		start := r.position()
		for _, c := range columns {
			switch v := r.value(c.form); c.content {
			case contentPath:
				p.name, _ = u.text(v, u.file.line) // a file without a name is an unknown one
			case contentDirectoryIndex:
				p.dir = v.number
			}
		}
		if r.position() == start {
			r.fail() // the list would never end
		}
		paths = append(paths, p)
	}
	return paths
}

package elffile

import (
	"debug/elf"
	"encoding/binary"
	"io"
)

const (
	typeBuildID    = 3
	noteHeaderSize = 12
	// maxNotes bounds what is read of one section or segment.
	maxNotes = 1 << 20
)

// BuildIDIn returns the GNU build id in a run of notes, or nil.
func BuildIDIn(notes []byte, order binary.ByteOrder) []byte {
	pad := func(n uint32) uint64 { return (uint64(n) + 3) &^ 3 }
	for len(notes) >= noteHeaderSize {
		nameSize, descSize, kind := order.Uint32(notes), order.Uint32(notes[4:]), order.Uint32(notes[8:])
		desc := noteHeaderSize + pad(nameSize)
		if desc+uint64(descSize) > uint64(len(notes)) {
			break
		}
		if kind == typeBuildID && string(notes[noteHeaderSize:noteHeaderSize+nameSize]) == "GNU\x00" && descSize > 0 {
			return notes[desc : desc+uint64(descSize)]
		}
		notes = notes[min(desc+pad(descSize), uint64(len(notes))):]
	}
	return nil
}

// BuildID returns the GNU build id of the file, or nil.
func (f *File) BuildID() []byte { return f.buildID() }

// readBuildID looks in sections as well as segments,
// because Go's linker leaves the note out of PT_NOTE and a
// stripped file may have no sections.
func (f *File) readBuildID() []byte {
	var sources []io.Reader
	for _, s := range f.Sections {
		if s.Type == elf.SHT_NOTE {
			sources = append(sources, s.Open())
		}
	}
	for _, p := range f.Progs {
		if p.Type == elf.PT_NOTE {
			sources = append(sources, p.Open())
		}
	}
	for _, r := range sources {
		notes, _ := io.ReadAll(io.LimitReader(r, maxNotes)) // a cut run may still hold the id
		if id := BuildIDIn(notes, f.ByteOrder); id != nil {
			return id
		}
	}
	return nil
}

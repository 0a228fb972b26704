package ehframe

import (
	"debug/elf"
	"slices"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
	"github.com/fxprof/fxprof/internal/object/elffile"
)

// FromFile returns the rules of a file, wherever in it they are. A section that
// cannot be read counts as empty.
func FromFile(f *elffile.File) *Table {
	if f.Class != elf.ELFCLASS64 || f.Data != elf.ELFDATA2LSB {
		return nil
	}
	functions := readEHFrame(findEHFrame(f))
	// Go's .debug_frame is large, and unlike its function table does not say where stacks are switched.
	if !f.IsGo() {
		section, _ := f.Contents(".debug_frame")
		functions = append(functions, slices.DeleteFunc(readDebugFrame(section), isDiscarded)...)
	}
	return newTable(functions)
}

// isDiscarded finds the rules of a function that the linker left out. They stay
// in .debug_frame with the address 0, from which they may reach into real code.
func isDiscarded(f Function) bool { return f.Start == 0 }

func findEHFrame(f *elffile.File) (section []byte, address uint64) {
	if s := f.Section(".eh_frame"); s != nil {
		section, _ = f.Contents(s.Name)
		return section, s.Addr
	}
	// Without section headers, a program header leads to .eh_frame_hdr, which starts with the
	// section's address. Nothing gives its size, so it is taken to run to the end of its segment.
	const version, addressOffset = 1, 4
	for _, p := range f.Progs {
		if p.Type != elf.PT_GNU_EH_FRAME {
			continue
		}
		header := bytescan.Scanner{Rest: f.From(p.Vaddr, addressOffset+8)}
		gotVersion, encoding := header.U8(), header.U8()
		header.U16() // the encodings of its search table
		address = readAddress(&header, encoding, p.Vaddr+addressOffset)
		if gotVersion == version && !header.Short {
			return f.From(address, elffile.MaxSection), address
		}
	}
	return nil, 0
}

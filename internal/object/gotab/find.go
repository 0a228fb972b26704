package gotab

import (
	"debug/elf"
	"encoding/binary"
	"errors"

	"github.com/fxprof/fxprof/internal/object/elffile"
)

// Words of the runtime's moduledata.
const (
	wordHeader   = 0
	wordNames    = 1
	wordText     = 22
	wordFuncData = 40
	moduleWords  = 41
)

// Find returns the table of a Go program.
//
// The table does not say where the code starts, and in some builds has no section
// of its own. The runtime's moduledata knows both, and is the only thing in
// writable memory that points at the table's header and then at its names.
func Find(f *elffile.File) (*Table, error) {
	if f.Class != elf.ELFCLASS64 || f.Data != elf.ELFDATA2LSB {
		return nil, errors.New("only the Go function tables of 64-bit little-endian programs are read")
	}
	le := binary.LittleEndian
	relocations := f.Relocations()
	for _, r := range writableRanges(f) {
		data := f.From(r.start, r.size)
		for _, fix := range relocations { // lld leaves these pointers 0 in the file
			if at := fix.Address - r.start; fix.Symbol == 0 && at < uint64(len(data)) && at+8 <= uint64(len(data)) {
				le.PutUint64(data[at:], fix.Addend)
			}
		}
		for at := int(-r.start % 8); at+8*moduleWords <= len(data); at += 8 {
			word := func(i int) uint64 { return le.Uint64(data[at+8*i:]) }
			header, names := word(wordHeader), word(wordNames)
			const smallestHeader, largestHeader = 72, 256
			if names-header < smallestHeader || names-header > largestHeader || word(2) != word(3) { // a slice's length and capacity
				continue
			}
			if head := f.From(header, smallestHeader); len(head) == smallestHeader && string(head[:len(magic)]) == magic && le.Uint64(head[32:]) == names-header {
				return load(f, header, word(wordText), word(wordFuncData))
			}
		}
	}
	return nil, errors.New("found no function table of Go 1.20 or later")
}

type addressRange struct{ start, size uint64 }

// writableRanges lists the likeliest first.
func writableRanges(f *elffile.File) (ranges []addressRange) {
	for _, name := range []string{".go.module", ".noptrdata"} {
		if s := f.Section(name); s != nil {
			ranges = append(ranges, addressRange{s.Addr, s.Size})
		}
	}
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && p.Flags&elf.PF_W != 0 {
			ranges = append(ranges, addressRange{p.Vaddr, p.Filesz})
		}
	}
	return ranges
}

func load(f *elffile.File, header, text, funcData uint64) (*Table, error) {
	// A later Go may move the words without changing the table's magic.
	if f.From(text, 1) == nil {
		return nil, errors.New("the Go runtime's module data has a layout that we do not know")
	}
	table := f.From(header, elffile.MaxSection)
	if offset := funcData - header; offset < uint64(len(table)) {
		return Parse(table, text, table[offset:])
	}
	return Parse(table, text, f.From(funcData, elffile.MaxSection))
}

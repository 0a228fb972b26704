package gotab

import (
	"debug/elf"
	"encoding/binary"
	"errors"

	"github.com/fxprof/fxprof/internal/object/elffile"
)

// Words of the runtime's moduledata.
const (
	wordHeader  = 0
	wordNames   = 1
	wordMinPC   = 20
	wordText    = 22
	moduleWords = 44
)

// funcDataWords are where moduledata has gofunc: up to Go 1.26, and from Go 1.27 on.
// The table's magic is the same in both.
var funcDataWords = []int{40, 43}

// The errors of a program whose runtime has changed since this package was written.
var (
	errLayout       = errors.New("the Go function table is corrupt, or from a newer Go than fxprof knows")
	errInlineLayout = errors.New("the Go runtime's tables of inlined calls are corrupt, or from a newer Go than fxprof knows")
)

// Find returns the table of a Go program. If all is well but for its inlined calls,
// it returns both the table and an error.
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
				return load(f, word)
			}
		}
	}
	return nil, errors.New("found no Go function table: the program's Go is older than 1.20, or newer than fxprof knows")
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

// load takes the words of moduledata. Go moves them without changing the table's
// magic, so it believes nothing that it cannot check.
func load(f *elffile.File, word func(int) uint64) (*Table, error) {
	header := word(wordHeader)
	data := f.From(header, elffile.MaxSection)
	t, err := Parse(data, word(wordText), nil)
	if err != nil {
		return nil, err
	}
	if t.entry(0) != word(wordMinPC) || f.From(t.text, 1) == nil || !t.functionsAreSound() {
		return nil, errLayout
	}
	if t.inlinesNothing() {
		return t, nil
	}
	for _, i := range funcDataWords {
		if offset := word(i) - header; offset < uint64(len(data)) {
			t.funcData = data[offset:]
		} else {
			t.funcData = f.From(word(i), elffile.MaxSection)
		}
		if t.funcData != nil && t.inlinedCallsAreSound() {
			return t, nil
		}
	}
	t.funcData, t.lacksInlinedCalls = nil, true
	return t, errInlineLayout
}

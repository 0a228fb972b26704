package gotab

import (
	"errors"
	"sort"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
)

const magic = "\xf1\xff\xff\xff\x00\x00"

// A Table is a program's function table.
type Table struct {
	text      uint64 // the address that entries count from
	quantum   uint64 // the unit of distances between instructions
	count     int    // of functions
	fileCount uint64

	names, units, files, values, functions []byte
	funcData                               []byte // go:func.*, which holds the inline trees
	lacksInlinedCalls                      bool
}

// Parse reads a table. text is the address of runtime.text. Without funcData,
// the bytes from go:func.* on, inlined calls are not found.
func Parse(data []byte, text uint64, funcData []byte) (*Table, error) {
	s := bytescan.Scanner{Rest: data}
	if string(s.Bytes(uint64(len(magic)))) != magic {
		return nil, errors.New("the Go function table is not that of Go 1.20 or later")
	}
	t := &Table{text: text, quantum: uint64(s.U8()), funcData: funcData}
	pointerSize, count := s.U8(), s.U64()
	t.fileCount = s.U64()
	s.U64() // a copy of text that newer linkers leave 0
	for _, part := range []*[]byte{&t.names, &t.units, &t.files, &t.values, &t.functions} {
		*part = bytescan.At(data, s.U64()).Rest
	}
	if s.Short || pointerSize != 8 || t.quantum == 0 || len(t.functions) < 4 || count > uint64(len(t.functions)-4)/8 {
		return nil, errors.New("the Go function table is corrupt, or not for a 64-bit machine")
	}
	t.count = int(count)
	return t, nil
}

func u32(data []byte, offset uint64) uint32 {
	s := bytescan.At(data, offset)
	return s.U32()
}

func text(data []byte, offset uint32) string {
	s := bytescan.At(data, uint64(offset))
	return s.Text()
}

// entry returns where function i starts. That of t.count is where the last one ends.
func (t *Table) entry(i int) uint64 { return t.text + uint64(u32(t.functions, 8*uint64(i))) }

func (t *Table) function(i int) Func {
	record := bytescan.At(t.functions, uint64(u32(t.functions, 8*uint64(i)+4))).Rest
	return Func{t.entry(i), t.entry(i + 1), t, record}
}

// Func returns the function at an address.
func (t *Table) Func(address uint64) (Func, bool) {
	i := sort.Search(t.count+1, func(i int) bool { return t.entry(i) > address }) - 1
	if i < 0 || i >= t.count {
		return Func{}, false
	}
	f := t.function(i)
	// Padding, and C code that the linker put in between, have no line.
	return f, len(f.record) >= atValueTables && f.value(u32(f.record, atLines), address) >= 0
}

// LacksInlinedCalls reports whether [Find] could not read the program's inlined calls.
// All the code of a function then counts as its own.
func (t *Table) LacksInlinedCalls() bool { return t.lacksInlinedCalls }

// Files returns the paths of the program's source files, as the compiler recorded them.
func (t *Table) Files() (paths []string) {
	for s := (bytescan.Scanner{Rest: t.files}); len(s.Rest) > 0 && uint64(len(paths)) < t.fileCount; {
		paths = append(paths, s.Text())
	}
	return paths
}

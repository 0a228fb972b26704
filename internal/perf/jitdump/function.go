package jitdump

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
)

const (
	maxName = 64 << 10 // a longer one is cut
	maxPart = 16 << 20 // of a function's code, lines or unwind rules; more counts as none

	// lineShift is the size of the ELF header that perf inject puts before each
	// function. Its line tables do not allow for that, so V8, LLVM and others add it
	// to their addresses. A dump in which no line starts any earlier is taken to be theirs.
	lineShift = 0x40
)

// A Function is a piece of compiled code. Its methods read from the dump, and
// return nothing for what is absent or corrupt.
type Function struct {
	Size uint64

	reader                 *Reader
	loadedAt               uint64
	load, lines, unwinding extent
}

func (f *Function) read(offset, size int64) []byte {
	if size > maxPart {
		return nil
	}
	data := make([]byte, size)
	n, _ := f.reader.file.ReadAt(data, offset)
	if n < len(data) {
		return nil
	}
	return data
}

// Name returns the function's name as the compiler spelt it.
func (f *Function) Name() string {
	room := f.load.size - loadFields - int64(f.Size)
	name, _, _ := bytes.Cut(f.read(f.load.offset+loadFields, min(room, maxName)), []byte{0})
	return string(name)
}

// Code returns the function's machine code.
func (f *Function) Code() []byte {
	// Some writers pad the record, so the code is found from the name's end.
	name := f.Name()
	if len(name) == maxName {
		return nil
	}
	return f.read(f.load.offset+loadFields+int64(len(name))+1, int64(f.Size))
}

// EHFrame returns the function's .eh_frame. Its addresses count as if it lay after
// the code, at the next multiple of 8. The specification has it follow its
// .eh_frame_hdr in the record, but perf and every writer have it first.
func (f *Function) EHFrame() []byte {
	record := f.read(f.unwinding.offset, f.unwinding.size)
	if len(record) == 0 {
		return nil
	}
	order, data := f.reader.order, record[unwindingFields:]
	size, headerSize := order.Uint64(record), order.Uint64(record[8:])
	if size > uint64(len(data)) || headerSize >= size {
		return nil
	}
	return data[:size-headerSize]
}

// A Line is the source of the code from an offset in its function up to the next Line.
type Line struct {
	Offset uint64
	File   string
	Line   int
}

// Lines returns the function's lines, sorted by offset. Some versions of V8 write
// stray memory in place of file names, which puts the entries out of step, so a
// table with any fault counts as none.
func (f *Function) Lines() (lines []Line) {
	const entryFields, alignment = 16, 8
	record := f.read(f.lines.offset, f.lines.size)
	if len(record) == 0 {
		return nil
	}
	order, rest, file := f.reader.order, record[debugFields:], ""
	start := f.loadedAt
	if !f.reader.exactLines {
		start += lineShift
	}
	for range order.Uint64(record[8:]) {
		if len(rest) < entryFields {
			return nil
		}
		name, after, ended := bytes.Cut(rest[entryFields:], []byte{0})
		if string(name) != "\xff" && string(name) != file { // 0xff repeats the name before
			file = string(name)
		}
		offset, line := order.Uint64(rest)-start, int32(order.Uint32(rest[8:]))
		if !ended || offset > f.Size || strings.ContainsFunc(file, isStray) {
			return nil
		}
		lines = append(lines, Line{offset, file, int(max(line, 0))})
		rest = after
	}
	if len(rest) > alignment {
		return nil
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Compare(a.Offset, b.Offset) })
	return lines
}

func isStray(c rune) bool { return c == unicode.ReplacementChar || unicode.IsControl(c) }

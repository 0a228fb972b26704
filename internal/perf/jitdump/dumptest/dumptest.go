// Package dumptest makes up jitdumps for tests.
package dumptest

import (
	"encoding/binary"
	"slices"
)

// A Dump is the content of a little-endian jitdump. Its methods append a record.
type Dump []byte

// New returns a Dump with only its header.
func New() Dump {
	return encode(uint32(0x4a695444), uint32(1), uint32(40), uint32(62), uint32(0), uint32(1), uint64(1), uint64(0))
}

// Load puts code at an address. index is what a Move knows it by.
func (d Dump) Load(time int64, index, address uint64, name string, code []byte) Dump {
	return d.Record(0, time, encode(uint32(1), uint32(1), address, address, uint64(len(code)), index, []byte(name+"\x00"), code))
}

// Move moves code.
func (d Dump) Move(time int64, index, from, to, size uint64) Dump {
	return d.Record(1, time, encode(uint32(1), uint32(1), to, from, to, size, index))
}

// A Line starts at an address.
type Line struct {
	Address uint64
	Line    uint32
	File    string
}

// Lines describes the code that is next loaded at an address.
func (d Dump) Lines(address uint64, lines ...Line) Dump {
	body := encode(address, uint64(len(lines)))
	for _, l := range lines {
		body = append(body, encode(l.Address, l.Line, uint32(0), []byte(l.File+"\x00"))...)
	}
	return d.Record(2, 1, body)
}

// Unwinding gives the .eh_frame of the code that is loaded next.
func (d Dump) Unwinding(ehFrame []byte) Dump {
	header := make([]byte, 20)
	size := uint64(len(ehFrame) + len(header))
	return d.Record(4, 1, encode(size, uint64(len(header)), size, ehFrame, header))
}

// Record appends a record of any kind.
func (d Dump) Record(kind uint32, time int64, body []byte) Dump {
	return slices.Concat(d, encode(kind, uint32(16+len(body)), time, body))
}

// encode takes numbers of fixed sizes, and bytes.
func encode(fields ...any) (data []byte) {
	for _, field := range fields {
		data, _ = binary.Append(data, binary.LittleEndian, field)
	}
	return data
}

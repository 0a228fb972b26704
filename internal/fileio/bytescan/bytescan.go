// Package bytescan reads the fields of little-endian binary formats.
package bytescan

import (
	"bytes"
	"encoding/binary"
)

// A Scanner reads fields in order. Past the end it gives zeros and sets Short,
// so a parser checks once.
type Scanner struct {
	Rest  []byte
	Short bool
}

// At returns a Scanner of data from offset on.
func At(data []byte, offset uint64) Scanner {
	s := Scanner{Rest: data}
	s.Bytes(offset)
	return s
}

// Bytes reads n bytes, or returns nil.
func (s *Scanner) Bytes(n uint64) []byte {
	if n > uint64(len(s.Rest)) {
		s.Rest, s.Short = nil, true
		return nil
	}
	b := s.Rest[:n:n]
	s.Rest = s.Rest[n:]
	return b
}

// U8 reads one byte.
func (s *Scanner) U8() uint8 {
	if b := s.Bytes(1); b != nil {
		return b[0]
	}
	return 0
}

// U16 reads two bytes.
func (s *Scanner) U16() uint16 {
	if b := s.Bytes(2); b != nil {
		return binary.LittleEndian.Uint16(b)
	}
	return 0
}

// U32 reads four bytes.
func (s *Scanner) U32() uint32 {
	if b := s.Bytes(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

// U64 reads eight bytes.
func (s *Scanner) U64() uint64 {
	if b := s.Bytes(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// ULEB reads an unsigned LEB128 number. Bits past the 64th are dropped.
func (s *Scanner) ULEB() uint64 {
	v, _ := s.leb()
	return v
}

// SLEB reads a signed LEB128 number.
func (s *Scanner) SLEB() int64 {
	v, bits := s.leb()
	if bits < 64 {
		return int64(v<<(64-bits)) >> (64 - bits)
	}
	return int64(v)
}

func (s *Scanner) leb() (v uint64, bits uint) {
	for more := true; more; bits += 7 {
		b := s.U8()
		v, more = v|uint64(b&0x7f)<<bits, b >= 0x80
	}
	return v, bits
}

// Text reads up to a zero byte, or to the end.
func (s *Scanner) Text() string {
	var text []byte
	text, s.Rest, _ = bytes.Cut(s.Rest, []byte{0})
	return string(text)
}

package disasm

import "strings"

// An opcodeMap is one of the tables that escape bytes or a vector prefix select.
type opcodeMap byte

const (
	map0F   opcodeMap = 1
	map0F38 opcodeMap = 2
	map0F3A opcodeMap = 3
)

const (
	escape         = 0x0f
	legacyPrefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"

	// These are opcodes of map0F.
	withoutOperands = "\x05\x06\x07\x08\x09\x0b\x0e\x30\x31\x32\x33\x34\x35\x37\x77\xa0\xa1\xa2\xa8\xa9\xaa\xc8\xc9\xca\xcb\xcc\xcd\xce\xcf"
	withImmediate   = "\x0f\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6"
)

// extendedLength returns the length of an instruction from outside the one-byte opcodes,
// which is where processors add theirs. It is 0 for any other, and for one that is cut.
func (bits x86) extendedLength(code []byte) int {
	code = code[:min(len(code), MaxLength)]
	var padded [2 * MaxLength]byte // so that no index needs a check
	copy(padded[:], code)
	at := 0
	for strings.IndexByte(legacyPrefixes, padded[at]) >= 0 {
		at++
	}
	if bits == 64 && padded[at]&0xf0 == 0x40 { // REX
		at++
	}
	table, prefix := bits.opcodeMap(padded[at:])
	if prefix == 0 {
		return 0
	}
	at += prefix
	opcode, isLegacy := padded[at], padded[at-prefix] == escape
	if isLegacy && table == map0F && opcode&0xf0 == 0x80 {
		return 0 // a conditional jump, which x86asm knows
	}
	at++
	if table != map0F || strings.IndexByte(withoutOperands, opcode) < 0 {
		at += operandLength(padded[at], padded[at+1])
	}
	if table == map0F3A || table == map0F && strings.IndexByte(withImmediate, opcode) >= 0 {
		at++
	}
	if at > len(code) {
		return 0
	}
	return at
}

// opcodeMap returns the table that code selects, and how many bytes do so.
func (bits x86) opcodeMap(code []byte) (opcodeMap, int) {
	switch length := bits.vectorPrefixLength(code); {
	case length == 2:
		return map0F, length
	case length > 0:
		return opcodeMap(code[1] & 7), length
	case code[0] != escape:
		return 0, 0
	case code[1] == 0x38:
		return map0F38, 2
	case code[1] == 0x3a:
		return map0F3A, 2
	}
	return map0F, 1
}

// vectorPrefixLength returns the length of the VEX or EVEX prefix that code starts with, or 0.
func (bits x86) vectorPrefixLength(code []byte) int {
	// In 32-bit code the same bytes are older instructions, unless a register operand seems to follow.
	if len(code) < 2 || bits == 32 && code[1] < 0xc0 {
		return 0
	}
	switch code[0] {
	case 0xc5:
		return 2
	case 0xc4:
		return 3
	case 0x62:
		return 4
	}
	return 0
}

// operandLength counts the ModRM byte, and the SIB byte and the displacement that it asks for.
func operandLength(modRM, sib byte) int {
	const register, hasSIB, noBase = 3, 4, 5
	mode, base, length := modRM>>6, modRM&7, 1
	if mode == register {
		return length
	}
	if base == hasSIB {
		base, length = sib&7, 2
	}
	switch {
	case mode == 1:
		return length + 1
	case mode == 2 || base == noBase:
		return length + 4
	}
	return length
}

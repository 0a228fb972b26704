// Package disasm turns machine code into text, one instruction at a time.
package disasm

import (
	"debug/elf"
	"fmt"

	"golang.org/x/arch/arm64/arm64asm"
)

// MaxLength is the most bytes that an instruction can have.
const MaxLength = 15

// An Instruction is one line of a listing. One that is not known is shown as its bytes.
type Instruction struct {
	Text   string
	Length int
	// Callee is the address that a direct call goes to, or 0.
	Callee uint64
}

// A Decoder returns the first instruction of code, which is not empty and lies at address.
type Decoder func(code []byte, address uint64) Instruction

// For returns the Decoder of a machine.
func For(machine elf.Machine) (Decoder, error) {
	switch machine {
	case elf.EM_X86_64:
		return x86(64).decode, nil
	case elf.EM_386:
		return x86(32).decode, nil
	case elf.EM_AARCH64:
		return decodeARM64, nil
	}
	return nil, fmt.Errorf("there is no disassembler for %v", machine)
}

func unknown(code []byte) Instruction {
	return Instruction{Text: fmt.Sprintf(".byte %# x", code), Length: len(code)}
}

func decodeARM64(code []byte, address uint64) Instruction {
	const length = 4
	inst, err := arm64asm.Decode(code)
	if err != nil {
		return unknown(code[:min(len(code), length)])
	}
	decoded := Instruction{Text: arm64asm.GNUSyntax(inst), Length: length}
	if target, ok := inst.Args[0].(arm64asm.PCRel); ok && inst.Op == arm64asm.BL {
		decoded.Callee = address + uint64(target)
	}
	return decoded
}

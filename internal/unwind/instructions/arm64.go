package instructions

import "encoding/binary"

// ARM64 is the A64 instruction set.
var ARM64 = &Set{numbers: [followed]uint8{sp: 31, fp: 29, lr: 30}, execute: executeARM64, callBefore: callBeforeARM64}

// An a64 is one instruction. The patterns below are those of the encoding index in Arm's manual.
type a64 uint32

func (i a64) is(mask, pattern a64) bool { return i&mask == pattern }

func (i a64) unsigned(at, bits int) int64 { return int64(i >> at & (1<<bits - 1)) }

func (i a64) signed(at, bits int) int64 { return i.unsigned(at, bits) << (64 - bits) >> (64 - bits) }

// The positions of an instruction's registers.
const rd, rn, rt2 = 0, 5, 10

// register reads a field in which 31 is the zero register.
func (i a64) register(at int) register {
	return [32]register{29: fp, 30: lr}[i.unsigned(at, 5)]
}

// registerOrSP reads a field in which 31 is the stack pointer.
func (i a64) registerOrSP(at int) register {
	return [32]register{29: fp, 30: lr, 31: sp}[i.unsigned(at, 5)]
}

func (i a64) isDirectCall() bool { return i.is(0xfc00_0000, 0x9400_0000) } // bl

func (i a64) isCall() bool {
	return i.isDirectCall() || i.is(0xfeff_0000, 0xd63f_0000) // blr, with or without authentication
}

func executeARM64(s *state, code []byte, pc uint64) flow {
	if len(code) < 4 {
		return flow{}
	}
	f := flow{kind: goesOn, next: pc + 4}
	switch i := a64(binary.LittleEndian.Uint32(code)); {
	case i.isCall():
		f.kind = calls
	case i == 0xd65f_03c0, i == 0xd65f_0bff, i == 0xd65f_0fff: // ret, retaa, retab
		f.kind = returns
	case i.is(0xfc00_0000, 0x1400_0000): // b
		f.kind, f.target = jumps, pc+uint64(4*i.signed(0, 26))
	case i.is(0xff00_0000, 0x5400_0000), i.is(0x7e00_0000, 0x3400_0000): // b.cond; cbz, cbnz
		f.kind, f.target = branches, pc+uint64(4*i.signed(5, 19))
	case i.is(0x7e00_0000, 0x3600_0000): // tbz, tbnz
		f.kind, f.target = branches, pc+uint64(4*i.signed(5, 14))
	case i.is(0xffe0_001f, 0xd400_0001): // svc
	case i.is(0xfe00_0000, 0xd600_0000): // br
		f.kind = jumpsAnywhere
	case i.is(0xff00_0000, 0xd400_0000), i>>16 == 0: // brk, hlt; udf
		f.kind = stops
	case i.is(0x0a00_0000, 0x0800_0000):
		s.transferARM64(i)
	default:
		s.computeARM64(i)
	}
	return f
}

func (s *state) computeARM64(i a64) {
	switch {
	case i.is(0xbf80_0000, 0x9100_0000): // add or sub of a constant, in 64 bits
		amount := i.unsigned(10, 12) << (12 * i.unsigned(22, 1)) * (1 - 2*i.unsigned(30, 1))
		s.set(i.registerOrSP(rd), s.registers[i.registerOrSP(rn)].plus(amount))
	case i.is(0x3fe0_0000, 0x0b20_0000), // add or sub of an extended register
		i.is(0x1f80_0000, 0x1200_0000) && i.unsigned(29, 2) != 3, // and, orr or eor of a constant
		i.is(0xffe0_f800, 0x0420_5000):                           // addvl
		s.set(i.registerOrSP(rd), value{})
	case i.is(0x1c00_0000, 0x1000_0000), i.is(0x0e00_0000, 0x0a00_0000): // any other work on general registers
		s.set(i.register(rd), value{})
	}
}

// transferARM64 applies a load or a store.
func (s *state) transferARM64(i a64) {
	const afterwards, beforehand = 1, 3 // when the base register is moved
	var offset, moves int64
	registers := []register{i.register(rd)}
	isVector, isLoad, is64 := i.unsigned(26, 1) == 1, i.unsigned(22, 2) != 0, i.unsigned(30, 2) == 3
	switch {
	case i.is(0x3800_0000, 0x2800_0000): // ldp, stp
		registers = append(registers, i.register(rt2))
		isLoad, is64 = i.unsigned(22, 1) == 1, i.unsigned(30, 2) == 2
		scale := 2 + i.unsigned(31, 1)
		if isVector {
			scale = 2 + i.unsigned(30, 2)
		}
		offset, moves = i.signed(15, 7)<<scale, i.unsigned(23, 2)
	case i.is(0x3b00_0000, 0x3900_0000): // ldr, str with a scaled offset
		offset = i.unsigned(10, 12) << i.unsigned(30, 2)
	case i.is(0x3b20_0000, 0x3800_0000): // ldr, str with an offset in bytes
		offset, moves = i.signed(12, 9), i.unsigned(10, 2)
	default:
		is64 = false // The address is not followed.
	}
	base := i.registerOrSP(rn)
	moved := s.registers[base].plus(offset)
	at := moved
	if moves == afterwards {
		at = s.registers[base]
	}
	for _, r := range registers {
		switch {
		case isVector || r == other:
		case isLoad && is64:
			s.set(r, s.load(at))
		case isLoad:
			s.set(r, value{})
		case is64:
			s.store(at, s.registers[r])
		}
		at = at.plus(8)
	}
	if moves == afterwards || moves == beforehand {
		s.set(base, moved)
	}
}

func callBeforeARM64(code Code, address uint64) (target uint64, isCall bool) {
	before := code(address - 4)
	if address%4 != 0 || len(before) < 4 {
		return 0, false
	}
	i := a64(binary.LittleEndian.Uint32(before))
	if i.isDirectCall() {
		target = address - 4 + uint64(4*i.signed(0, 26))
	}
	return target, i.isCall()
}

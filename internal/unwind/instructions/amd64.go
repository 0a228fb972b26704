package instructions

import (
	"bytes"

	"golang.org/x/arch/x86/x86asm"
)

// AMD64 is the instruction set of x86-64.
var AMD64 = &Set{numbers: [followed]uint8{sp: 7, fp: 6, lr: 16}, execute: executeAMD64, callBefore: callBeforeAMD64, pushedByCall: 8}

// plainAMD64 has instructions that x86asm decodes wrongly or not at all, and that change nothing of interest.
var plainAMD64 = [][]byte{
	[]byte("\xf3\x0f\x1e\xfa"), // endbr64
	[]byte("\xc5\xf8\x77"),     // vzeroupper
}

func executeAMD64(s *state, code []byte, pc uint64) flow {
	for _, plain := range plainAMD64 {
		if bytes.HasPrefix(code, plain) {
			return flow{kind: goesOn, next: pc + uint64(len(plain))}
		}
	}
	inst, ok := decodeAMD64(code)
	if !ok {
		return flow{}
	}
	f := flow{kind: goesOn, next: pc + uint64(inst.Len)}
	distance, isDirect := inst.Args[0].(x86asm.Rel)
	switch op := inst.Op; {
	case op == x86asm.CALL:
		f.kind = calls
	case op == x86asm.RET:
		f.kind = returns
		s.set(lr, s.pop())
	case op == x86asm.JMP && isDirect:
		f.kind, f.target = jumps, f.next+uint64(distance)
	case op == x86asm.JMP:
		f.kind = jumpsAnywhere
	case isDirect:
		f.kind, f.target = branches, f.next+uint64(distance)
	case op == x86asm.HLT, op == x86asm.INT, op == x86asm.UD1, op == x86asm.UD2, op == x86asm.ENTER:
		f.kind = stops
	default:
		s.applyAMD64(&inst)
	}
	return f
}

func decodeAMD64(code []byte) (inst x86asm.Inst, ok bool) {
	// x86asm reads past the end of a vector instruction that is cut short.
	var padded [2 * MaxSize]byte
	n := copy(padded[:MaxSize], code)
	inst, err := x86asm.Decode(padded[:], 64)
	return inst, err == nil && inst.Op != 0 && inst.Len <= n
}

// applyAMD64 does what an instruction that is no jump does to the registers.
func (s *state) applyAMD64(inst *x86asm.Inst) {
	to, from := inst.Args[0], inst.Args[1]
	amount, isConstant := from.(x86asm.Imm)
	switch op := inst.Op; {
	case op == x86asm.PUSH, op == x86asm.PUSHFQ:
		word := s.read(to)
		s.registers[sp] = s.registers[sp].plus(-8)
		s.store(s.registers[sp], word)
	case op == x86asm.POP, op == x86asm.POPFQ:
		s.write(to, s.pop())
	case op == x86asm.LEAVE:
		s.registers[sp] = s.registers[fp]
		s.registers[fp] = s.pop()
	case op == x86asm.MOV:
		s.write(to, s.read(from))
	case op == x86asm.LEA:
		s.write(to, s.address(from))
	case op == x86asm.ADD && isConstant:
		s.write(to, s.read(to).plus(int64(amount)))
	case op == x86asm.SUB && isConstant:
		s.write(to, s.read(to).plus(-int64(amount)))
	case op == x86asm.CMP, op == x86asm.TEST, op == x86asm.BT, op == x86asm.NOP:
	case op == x86asm.XCHG, op == x86asm.XADD:
		s.write(to, value{})
		s.write(from, value{})
	default:
		s.write(to, value{})
	}
}

func (s *state) pop() value {
	word := s.load(s.registers[sp])
	s.registers[sp] = s.registers[sp].plus(8)
	return word
}

func (s *state) address(operand x86asm.Arg) value {
	m, isMemory := operand.(x86asm.Mem)
	if !isMemory || m.Index != 0 || m.Segment != 0 {
		return value{}
	}
	return s.read(m.Base).plus(int64(int32(m.Disp))) // x86asm does not extend the sign of 32 bits.
}

func (s *state) read(operand x86asm.Arg) value {
	switch operand {
	case x86asm.RSP:
		return s.registers[sp]
	case x86asm.RBP:
		return s.registers[fp]
	}
	return s.load(s.address(operand))
}

func (s *state) write(operand x86asm.Arg, v value) {
	switch operand {
	case x86asm.RSP:
		s.registers[sp] = v
	case x86asm.RBP:
		s.registers[fp] = v
	case x86asm.ESP, x86asm.SP, x86asm.SPB:
		s.registers[sp] = value{}
	case x86asm.EBP, x86asm.BP, x86asm.BPB:
		s.registers[fp] = value{}
	default:
		if v != (value{}) { // Other stores are taken to be of local variables.
			s.store(s.address(operand), v)
		}
	}
}

func callBeforeAMD64(code Code, address uint64) (target uint64, isCall bool) {
	const shortest, longest = 2, 7 // without prefixes
	for size := shortest; size <= longest; size++ {
		inst, ok := decodeAMD64(code(address - uint64(size)))
		if !ok || inst.Op != x86asm.CALL || inst.Len != size {
			continue
		}
		if distance, isDirect := inst.Args[0].(x86asm.Rel); isDirect {
			target = address + uint64(distance)
		}
		return target, true
	}
	return 0, false
}

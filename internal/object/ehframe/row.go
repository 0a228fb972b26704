package ehframe

import "github.com/fxprof/fxprof/internal/fileio/bytescan"

// Registers is how many registers a Row follows, in DWARF's numbering: the
// general ones of amd64 and of arm64.
const Registers = 32

// A Kind says how a Rule finds a value.
type Kind uint8

// The kinds of Rule. CFA is the stack pointer as it was in the caller.
const (
	Unchanged    Kind = iota
	Undefined         // for the return address: there is no caller
	AtOffset          // in memory at CFA+Offset
	IsOffset          // CFA+Offset itself
	InRegister        // Register+Offset
	AtExpression      // in memory, where Expression says
	IsExpression
)

// A Rule finds the CFA, or what a register held in the caller.
type Rule struct {
	Kind       Kind
	Register   uint8
	Offset     int64
	Expression []byte
}

// A Row has the rules that hold at one instruction.
type Row struct {
	CFA           Rule // InRegister or IsExpression
	Registers     [Registers]Rule
	ReturnAddress uint8 // the register that holds it
	// Signal marks the frame that the kernel makes for a signal handler. What it
	// returns to was interrupted, and made no call.
	Signal bool
}

// Row returns the rules at an address of the function.
func (f Function) Row(address uint64) (Row, bool) {
	if f.common == nil {
		return Row{}, false
	}
	m := machine{common: f.common, at: f.Start, until: address}
	m.row.ReturnAddress, m.row.Signal = uint8(f.common.returnAddress), f.common.signal
	ok := m.run(f.common.program)
	m.initial = m.row.Registers
	ok = ok && m.run(f.program)
	return m.row, ok && m.row.CFA.Kind != Unchanged
}

// A machine runs the instructions that build a Row.
type machine struct {
	*common
	at, until  uint64
	row        Row
	initial    [Registers]Rule
	remembered []Row
}

const maxRemembered = 64

func (m *machine) run(program []byte) bool {
	s := &bytescan.Scanner{Rest: program}
	for len(s.Rest) > 0 && m.at <= m.until {
		if !m.execute(s) {
			return false
		}
	}
	return !s.Short
}

func (m *machine) set(register uint64, r Rule) {
	if register < Registers {
		m.row.Registers[register] = r
	}
}

func (m *machine) restore(register uint64) {
	if register < Registers {
		m.row.Registers[register] = m.initial[register]
	}
}

func inRegister(register uint64, offset int64) Rule {
	if register >= Registers {
		return Rule{Kind: Undefined}
	}
	return Rule{Kind: InRegister, Register: uint8(register), Offset: offset}
}

// execute runs one DW_CFA instruction.
func (m *machine) execute(s *bytescan.Scanner) bool {
	unsigned := func() int64 { return int64(s.ULEB()) * m.dataUnit }
	signed := func() int64 { return s.SLEB() * m.dataUnit }
	op := s.U8()
	switch operand := uint64(op & 0x3f); op >> 6 {
	case 1: // advance_loc
		m.at += operand * m.codeUnit
		return true
	case 2: // offset
		m.set(operand, Rule{Kind: AtOffset, Offset: unsigned()})
		return true
	case 3:
		m.restore(operand)
		return true
	}
	switch op {
	case 0x00, 0x2c, 0x2d: // nop; the two forms of negate_ra_state, which we need not follow, as signatures are always masked off
	case 0x02: // advance_loc1
		m.at += uint64(s.U8()) * m.codeUnit
	case 0x03:
		m.at += uint64(s.U16()) * m.codeUnit
	case 0x04:
		m.at += uint64(s.U32()) * m.codeUnit
	case 0x05: // offset_extended
		m.set(s.ULEB(), Rule{Kind: AtOffset, Offset: unsigned()})
	case 0x11: // offset_extended_sf
		m.set(s.ULEB(), Rule{Kind: AtOffset, Offset: signed()})
	case 0x2f: // GNU_negative_offset_extended
		m.set(s.ULEB(), Rule{Kind: AtOffset, Offset: -unsigned()})
	case 0x14: // val_offset
		m.set(s.ULEB(), Rule{Kind: IsOffset, Offset: unsigned()})
	case 0x15: // val_offset_sf
		m.set(s.ULEB(), Rule{Kind: IsOffset, Offset: signed()})
	case 0x06: // restore_extended
		m.restore(s.ULEB())
	case 0x07: // undefined
		m.set(s.ULEB(), Rule{Kind: Undefined})
	case 0x08: // same_value
		m.set(s.ULEB(), Rule{})
	case 0x09: // register
		m.set(s.ULEB(), inRegister(s.ULEB(), 0))
	case 0x10: // expression
		m.set(s.ULEB(), Rule{Kind: AtExpression, Expression: s.Bytes(s.ULEB())})
	case 0x16: // val_expression
		m.set(s.ULEB(), Rule{Kind: IsExpression, Expression: s.Bytes(s.ULEB())})
	case 0x0a: // remember_state
		m.remembered = append(m.remembered, m.row)
		return len(m.remembered) <= maxRemembered
	case 0x0b: // restore_state
		last := len(m.remembered) - 1
		if last < 0 {
			return false
		}
		m.row, m.remembered = m.remembered[last], m.remembered[:last]
	case 0x0c: // def_cfa
		m.row.CFA = inRegister(s.ULEB(), int64(s.ULEB()))
	case 0x12: // def_cfa_sf
		m.row.CFA = inRegister(s.ULEB(), signed())
	case 0x0d: // def_cfa_register
		m.row.CFA = inRegister(s.ULEB(), m.row.CFA.Offset)
	case 0x0e: // def_cfa_offset
		m.row.CFA.Offset = int64(s.ULEB())
	case 0x13: // def_cfa_offset_sf
		m.row.CFA.Offset = signed()
	case 0x0f: // def_cfa_expression
		m.row.CFA = Rule{Kind: IsExpression, Offset: m.row.CFA.Offset, Expression: s.Bytes(s.ULEB())}
	case 0x2e: // GNU_args_size
		s.ULEB()
	default:
		return false
	}
	return true
}

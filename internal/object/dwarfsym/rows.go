package dwarfsym

import "iter"

// A position is a place in the source, with the file as a number in a lineTable.
type position struct {
	file, line, column uint64
	known              bool
}

// A row gives the position of the code from its address up to that of the next row.
type row struct {
	position
	address      uint64
	endsSequence bool
}

// The opcodes of a line program that change a row: DW_LNS_* and DW_LNE_*.
const (
	opExtended       = 0
	opCopy           = 1
	opAdvancePC      = 2
	opAdvanceLine    = 3
	opSetFile        = 4
	opSetColumn      = 5
	opConstAddPC     = 8
	opFixedAdvancePC = 9

	opEndSequence = 1
	opSetAddress  = 2
)

// rows runs the table's program. It leaves out the code that the linker dropped.
func (t *lineTable) rows() iter.Seq[row] {
	return func(yield func(row) bool) {
		initial := row{position: position{file: 1, line: 1, known: true}}
		current, discarded := initial, false
		for r := t.program; len(r.Rest) > 0; {
			complete := t.step(&r, &current, &discarded)
			if !complete || r.Short {
				continue
			}
			if !discarded && !yield(current) {
				return
			}
			if current.endsSequence {
				current, discarded = initial, false
			}
		}
	}
}

// step runs one instruction, and reports whether it completes a row.
func (t *lineTable) step(r *reader, current *row, discarded *bool) bool {
	advance := func(instructions uint64) { current.address += instructions * uint64(t.instructionSize) }
	firstSpecial := uint8(len(t.operandsOfOpcodes) + 1)
	opcode := r.U8()
	if opcode >= firstSpecial {
		advance(uint64((opcode - firstSpecial) / t.lineRange))
		current.line += uint64(int64(t.lineBase) + int64((opcode-firstSpecial)%t.lineRange))
		return true
	}
	switch opcode {
	case opCopy:
		return true
	case opAdvancePC:
		advance(r.ULEB())
	case opAdvanceLine:
		current.line += uint64(r.SLEB())
	case opSetFile:
		current.file = r.ULEB()
	case opSetColumn:
		current.column = r.ULEB()
	case opConstAddPC:
		advance(uint64((255 - firstSpecial) / t.lineRange))
	case opFixedAdvancePC:
		current.address += r.number(2)
	case opExtended:
		operation := r.readerAt(r.Bytes(r.ULEB()), 0)
		switch operation.U8() {
		case opEndSequence:
			current.endsSequence = true
			return true
		case opSetAddress:
			current.address = operation.number(uint8(min(len(operation.Rest), 8)))
			*discarded = *discarded || isTombstone(current.address)
		}
	default:
		for range t.operandsOfOpcodes[opcode-1] {
			r.ULEB()
		}
	}
	return false
}

// positionsAt returns the position of each of the sorted addresses.
func (t *lineTable) positionsAt(addresses []uint64) []position {
	positions := make([]position, len(addresses))
	previous := row{endsSequence: true}
	for next := range t.rows() {
		if !previous.endsSequence && previous.address < next.address {
			for i, end := (addressRange{previous.address, next.address}).among(addresses); i < end; i++ {
				if !positions[i].known {
					positions[i] = previous.position
				}
			}
		}
		previous = next
	}
	return positions
}

package instructions

// A register is one of those that are followed.
type register uint8

const (
	other register = iota // any register that is not followed
	sp
	fp
	lr
	followed
)

// A value is known in terms of what a register held at the start. The zero value is unknown.
type value struct {
	base   register
	loaded bool // the word in memory at base+offset, and not that sum itself
	offset int64
}

func (v value) isSum() bool { return v.base != other && !v.loaded }

func (v value) plus(n int64) value {
	if !v.isSum() {
		return value{}
	}
	return value{base: v.base, offset: v.offset + n}
}

// A state is what is known at one point of one path through the code.
type state struct {
	pc        uint64
	registers [followed]value
	stores    *store
	spAtCall  value // the highest at any call on the path
}

// A store is a word that the path has written. Paths share the stores from before they parted.
type store struct {
	at, word value
	earlier  *store
}

func startAt(pc uint64) state {
	return state{pc: pc, registers: [followed]value{sp: {base: sp}, fp: {base: fp}, lr: {base: lr}}}
}

func (s *state) set(r register, v value) {
	if r != other {
		s.registers[r] = v
	}
}

func (s *state) store(at, word value) {
	if at.isSum() {
		s.stores = &store{at, word, s.stores}
	}
}

func (s *state) load(at value) value {
	if !at.isSum() {
		return value{}
	}
	for written := s.stores; written != nil; written = written.earlier {
		if written.at == at {
			return written.word
		}
	}
	if at.base == sp && at.offset < 0 { // Nothing was there at the start.
		return value{}
	}
	return value{at.base, true, at.offset}
}

// passCall leaves the state as a call does.
func (s *state) passCall() {
	s.registers[lr] = value{}
	if now := s.registers[sp]; now.base != s.spAtCall.base || now.offset > s.spAtCall.offset {
		s.spAtCall = now
	}
}

package instructions

import "github.com/fxprof/fxprof/internal/object/ehframe"

// FrameFromStart follows the function that lies from start to end, and reports
// the frame that it has built by pc. The CFA counts from the frame pointer if the
// function has set one up, as some runtimes' callees move the stack pointer.
func (set *Set) FrameFromStart(code Code, start, end, pc uint64) (Frame, bool) {
	e := exploration{set: set, code: code, start: start, end: end, reached: map[uint64]state{}}
	e.follow(startAt(start), false)
	if _, isReached := e.reached[pc]; !isReached {
		e.followCases()
	}
	s, isReached := e.reached[pc]
	if !isReached || len(e.reached) >= maxSteps {
		return Frame{}, false
	}
	return set.frameBuiltBy(&s)
}

// An exploration follows every path through a function.
type exploration struct {
	set        *Set
	code       Code
	start, end uint64

	reached  map[uint64]state
	switches []state  // at the jumps to computed addresses that are made with a frame
	deadEnds []uint64 // the addresses after instructions that never go on to them
}

// follow goes on from s. A path that is only assumed never overrules another.
func (e *exploration) follow(s state, isAssumed bool) {
	for paths := []state{s}; len(paths) > 0 && len(e.reached) < maxSteps; {
		s := paths[len(paths)-1]
		paths = paths[:len(paths)-1]
		before, isKnown := e.reached[s.pc]
		if s.pc < e.start || s.pc >= e.end || isKnown && (isAssumed || !s.merge(&before)) {
			continue
		}
		e.reached[s.pc] = s
		f := e.set.execute(&s, e.code(s.pc), s.pc)
		if top := s.registers[sp]; top.base == sp && top.offset > 0 && f.kind == goesOn {
			continue // It has taken its return address off the stack, and may put it anywhere.
		}
		switch f.kind {
		case calls:
			s.passCall()
		case jumpsAnywhere:
			if s.registers[sp] != (value{base: sp}) {
				e.switches = append(e.switches, s)
			}
		}
		if f.kind == branches || f.kind == jumps {
			s.pc = f.target
			paths = append(paths, s)
		}
		if f.kind == goesOn || f.kind == branches || f.kind == calls {
			s.pc = f.next
			paths = append(paths, s)
		} else {
			e.deadEnds = append(e.deadEnds, f.next)
		}
	}
}

// followCases takes the code that nothing leads to for the cases of a switch,
// provided that all the switches are made with the same frame.
func (e *exploration) followCases() {
	if len(e.switches) == 0 {
		return
	}
	s := e.switches[0]
	for _, other := range e.switches {
		if other.registers[sp] != s.registers[sp] {
			return
		}
	}
	for i := 0; i < len(e.deadEnds); i++ {
		s.pc = e.deadEnds[i]
		e.follow(s, true)
	}
}

// merge forgets the registers in which s differs from an earlier visit to its
// instruction, and reports whether that visit knew more than s now does.
func (s *state) merge(before *state) bool {
	for r := range s.registers {
		if s.registers[r] != before.registers[r] {
			s.registers[r] = value{}
		}
	}
	return s.registers != before.registers
}

func (set *Set) frameBuiltBy(s *state) (Frame, bool) {
	top, record := s.registers[sp], s.registers[fp]
	hasSize := top.isSum() && top.base == sp
	rule := func(r register) ehframe.Rule {
		for written := s.stores; written != nil; written = written.earlier {
			isInFrame := written.at.base == sp && (!hasSize || written.at.offset >= top.offset)
			if written.word == (value{base: r}) && isInFrame {
				return ehframe.Rule{Kind: ehframe.AtOffset, Offset: written.at.offset - set.pushedByCall}
			}
		}
		if s.registers[r] == (value{base: r}) {
			return set.inRegister(r, 0)
		}
		return ehframe.Rule{Kind: ehframe.Undefined}
	}
	frame := Frame{ReturnAddress: rule(lr), FramePointer: rule(fp)}
	if set.pushedByCall != 0 {
		frame.ReturnAddress = ehframe.Rule{Kind: ehframe.AtOffset, Offset: -set.pushedByCall}
	}
	if hasSize {
		frame.Size = set.pushedByCall - top.offset
	}
	switch {
	case record.base == sp && s.load(record) == value{base: fp}:
		frame.CFA = set.inRegister(fp, set.pushedByCall-record.offset)
	case hasSize:
		frame.CFA = set.inRegister(sp, frame.Size)
	default:
		return Frame{}, false
	}
	return frame, frame.ReturnAddress.Kind != ehframe.Undefined
}

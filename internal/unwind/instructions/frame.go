package instructions

import "github.com/fxprof/fxprof/internal/object/ehframe"

// maxSteps is how many instructions are followed for one answer.
const maxSteps = 4096

// A Frame has the rules that lead from one instruction to its function's caller.
type Frame struct {
	CFA, ReturnAddress, FramePointer ehframe.Rule
}

// Frame follows the code from pc to a return, and reports where that finds the
// caller. afterCall says that pc is a return address, and not where the thread
// was interrupted.
func (set *Set) Frame(code Code, pc uint64, afterCall bool) (Frame, bool) {
	start := startAt(pc)
	if afterCall {
		start.passCall()
	}
	// What follows a call that never returns is unrelated code, so the paths with the fewest calls go first.
	paths, afterCalls := []state{start}, []state(nil)
	seen := map[uint64]bool{}
	for len(seen) < maxSteps && len(paths)+len(afterCalls) > 0 {
		if len(paths) == 0 {
			paths, afterCalls = afterCalls, nil
		}
		s := paths[len(paths)-1]
		paths = paths[:len(paths)-1]
		if seen[s.pc] {
			continue
		}
		seen[s.pc] = true
		f := set.execute(&s, code(s.pc), s.pc)
		s.pc = f.next
		switch f.kind {
		case branches:
			taken := s
			taken.pc = f.target
			paths = append(paths, taken, s)
		case goesOn:
			paths = append(paths, s)
		case calls:
			s.passCall()
			afterCalls = append(afterCalls, s)
		case returns:
			if frame, ok := set.frameAtReturn(&s); ok {
				return frame, true
			}
		}
	}
	return Frame{}, false
}

func (set *Set) frameAtReturn(s *state) (Frame, bool) {
	cfa := s.registers[sp]
	// A function that makes calls has a frame. Without one, the path has run into the next function.
	ranOn := cfa.base == s.spAtCall.base && cfa.offset-set.pushedByCall <= s.spAtCall.offset
	if !cfa.isSum() || cfa.base == lr || ranOn {
		return Frame{}, false
	}
	rule := func(r register) ehframe.Rule {
		switch v := s.registers[r]; {
		case v == value{base: r}:
			return ehframe.Rule{Kind: ehframe.InRegister, Register: set.numbers[r]}
		case v.loaded && v.base == cfa.base && v.offset < cfa.offset:
			return ehframe.Rule{Kind: ehframe.AtOffset, Offset: v.offset - cfa.offset}
		}
		return ehframe.Rule{Kind: ehframe.Undefined}
	}
	frame := Frame{ehframe.Rule{Kind: ehframe.InRegister, Register: set.numbers[cfa.base], Offset: cfa.offset}, rule(lr), rule(fp)}
	return frame, frame.ReturnAddress.Kind != ehframe.Undefined
}

// FrameSize returns the distance from the stack pointer at pc up to the CFA, in
// the function that lies from start to end. It gives no answer if the distance
// depends on the way there, as it does after alloca.
func (set *Set) FrameSize(code Code, start, end, pc uint64) (int64, bool) {
	reached := map[uint64]value{} // the stack pointer, by address
	for paths := []state{startAt(start)}; len(paths) > 0; {
		s := paths[len(paths)-1]
		paths = paths[:len(paths)-1]
		before, seen := reached[s.pc]
		// A second visit to an instruction loses the stack pointer if it differs, and that spreads to all that follow.
		if s.pc < start || s.pc >= end || seen && (before == s.registers[sp] || before == value{}) {
			continue
		}
		if seen {
			s.registers[sp] = value{}
		}
		if len(reached) == maxSteps {
			return 0, false
		}
		reached[s.pc] = s.registers[sp]
		f := set.execute(&s, code(s.pc), s.pc)
		if f.kind == branches {
			s.pc = f.target
			paths = append(paths, s)
		}
		if f.kind != stops && f.kind != returns {
			s.pc = f.next
			paths = append(paths, s)
		}
	}
	v := reached[pc]
	return set.pushedByCall - v.offset, v.isSum() && v.base == sp
}

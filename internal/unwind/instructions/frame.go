package instructions

import "github.com/fxprof/fxprof/internal/object/ehframe"

// maxSteps is how many instructions are followed for one answer.
const maxSteps = 4096

// A Frame has the rules that lead from one instruction to its function's caller.
type Frame struct {
	CFA, ReturnAddress, FramePointer ehframe.Rule
	// Size is the distance from the stack pointer up to the CFA, or 0 if that is not known.
	Size int64
}

// FrameFromReturn follows the code from pc to a return, and reports where that finds the
// caller. afterCall says that pc is a return address, and not where the thread
// was interrupted.
func (set *Set) FrameFromReturn(code Code, pc uint64, afterCall bool) (Frame, bool) {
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
		case jumps:
			s.pc = f.target
			paths = append(paths, s)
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

func (set *Set) inRegister(r register, offset int64) ehframe.Rule {
	return ehframe.Rule{Kind: ehframe.InRegister, Register: set.numbers[r], Offset: offset}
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
			return set.inRegister(r, 0)
		case v.loaded && v.base == cfa.base && v.offset < cfa.offset:
			return ehframe.Rule{Kind: ehframe.AtOffset, Offset: v.offset - cfa.offset}
		}
		return ehframe.Rule{Kind: ehframe.Undefined}
	}
	frame := Frame{CFA: set.inRegister(cfa.base, cfa.offset), ReturnAddress: rule(lr), FramePointer: rule(fp)}
	if cfa.base == sp {
		frame.Size = cfa.offset
	}
	return frame, frame.ReturnAddress.Kind != ehframe.Undefined
}

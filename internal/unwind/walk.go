package unwind

// A Space is the executable memory of a process. T is whatever its owner knows the code by.
type Space[T any] interface {
	// At returns false if nothing executable is at the address. It is also asked
	// about words of the stack that only may be addresses.
	At(address uint64) (Place[T], bool)
}

// A Place is the code at an address.
type Place[T any] struct {
	Module *Module // nil if nothing is known of the code
	Rel    uint32  // the address relative to the base of the module's file, if it has one
	Owner  T
}

// A Frame is one function of a stack. A return address has been stepped back into its call.
type Frame[T any] struct {
	Address  uint64
	Place[T] // zero for a Gap, and for a leaf that is not in any code
}

// Gap is the Address of a Frame that stands for callers which may be missing.
const Gap = 1<<64 - 1

// An End says why a stack goes no further.
type End uint8

// The ends of a stack.
const (
	Whole      End = iota // It reached the first function of its thread or goroutine.
	CopyEnded             // More of the stack would have had to be copied.
	OtherStack            // Go had switched stacks, and the kernel's chain did not reach the goroutine's start.
	Lost                  // Nothing says where the caller is, or what it says is wrong.
)

// maxDepth ends a loop in a corrupt stack.
const maxDepth = 1 << 13

// A Walker unwinds one stack at a time. Without an Arch, it uses only the chain.
type Walker[T any] struct {
	Arch *Arch

	space  Space[T]
	thread thread
	chain  chain
	frames []Frame[T]
	step   *step // of the last frame
}

// Walk returns the frames of a stack, leaf first. They are valid until the next call.
func (w *Walker[T]) Walk(space Space[T], s *State) ([]Frame[T], End) {
	pc, hasPC := s.Registers.Get(PC)
	w.space, w.frames, w.chain = space, w.frames[:0], chain{}
	if len(s.Chain) > 0 {
		pc, w.chain.addresses = s.Chain[0], s.Chain[1:]
	} else if !hasPC {
		return nil, Whole
	}
	leaf, leafStep := w.find(pc, false)
	w.add(leaf, leafStep)

	end := Lost
	switch {
	case leafStep == nil:
	case w.Arch != nil && s.Stack != nil && s.Registers.has(w.Arch.SP):
		w.thread.start(w.Arch, s)
		w.thread.now.Set(PC, pc)
		w.chain.link, _ = w.thread.fp()
		end = w.walkCopy()
	default:
		end = w.followBareChain()
	}
	return w.frames, end
}

// unknownStep is for code without a Module. It is never changed.
var unknownStep = &step{kind: byGuess, framed: true}

// find returns the frame at a program counter, and its step, which is nil if there is no code.
func (w *Walker[T]) find(pc uint64, afterCall bool) (Frame[T], *step) {
	if afterCall {
		pc--
	}
	place, isCode := w.space.At(pc)
	if !isCode && afterCall && w.Arch != nil {
		pc, place, isCode = w.findSigned(pc)
	}
	switch {
	case !isCode:
		return Frame[T]{Address: pc}, nil
	case place.Module == nil || w.Arch == nil:
		return Frame[T]{pc, place}, unknownStep
	}
	s := place.Module.step(w.Arch, pc, place.Rel, afterCall)
	if s.isSignal && afterCall { // No call comes before the code that a handler returns to.
		pc++
		place.Rel++
	}
	return Frame[T]{pc, place}, s
}

// findSigned looks for a return address without its signature.
func (w *Walker[T]) findSigned(signed uint64) (pc uint64, place Place[T], isCode bool) {
	for _, bits := range w.Arch.addressBits {
		pc = signed & (1<<bits - 1)
		place, isCode = w.space.At(pc)
		if isCode {
			return pc, place, true
		}
	}
	return signed, place, false
}

func (w *Walker[T]) add(f Frame[T], s *step) { w.frames, w.step = append(w.frames, f), s }

func (w *Walker[T]) addGap() { w.frames = append(w.frames, Frame[T]{Address: Gap}) }

// walkCopy goes from frame to frame through the copy of the stack.
func (w *Walker[T]) walkCopy() End {
	t := &w.thread
	for len(w.frames) < maxDepth {
		w.walkPlainFrames()
		var end End
		var moved bool
		switch s := w.step; {
		case s.kind == outermost:
			return Whole
		case s.kind == byRules:
			end, moved = w.stepByRules(s)
		case s.kind == byInstructions && t.suits(s):
			depth := len(w.frames)
			end, moved = w.stepByRules(s)
			if end == Lost && len(w.frames) == depth { // The code has been misread.
				end, moved = w.stepByFramePointer(s)
			}
		default:
			end, moved = w.stepByFramePointer(s)
		}
		if !moved {
			return end
		}
		t.now, t.caller = t.caller, t.now
	}
	return Lost
}

// stepByRules adds the caller's frame and reports true, or else ends the stack.
func (w *Walker[T]) stepByRules(s *step) (End, bool) {
	t := &w.thread
	fp, hasFP := t.fp()
	cfa, inferred, ok := t.findCFA(s)
	if !ok {
		if hasFP && s.framed { // The CFA of a realigned frame is itself on the stack.
			return w.followChain(false), false
		}
		return Lost, false
	}
	slot, ok := t.restoreCaller(s, cfa)
	isInChain := hasFP && slot == fp+8
	switch {
	case !ok && t.lacks(slot) && (isInChain || s.keepsChain):
		return w.followChain(!isInChain), false
	case !ok && t.lacks(slot):
		return t.whyLacking(), false
	case !ok && t.lacksLinkRegister(s):
		return Lost, w.skipUnknownCaller(s, cfa)
	case !ok:
		return Lost, false
	case t.caller.values[PC] == 0 && !inferred && !s.keepsChain: // This is how some of C's thread libraries end a stack.
		return Whole, false
	}

	frame, next := w.find(t.caller.values[PC], !s.interrupts)
	// A signal handler may be in the middle of rewriting the registers that it will return to.
	isDoubtful := inferred || slot == 0 && len(w.frames) > 1 && !s.interrupts
	if next == nil || isDoubtful && !next.isReturnedTo(w.Arch) {
		return Lost, false
	}
	if s.kind == byInstructions && hasFP && !t.now.interrupted {
		s.module.countCaller(isInChain)
	}
	if w.Arch.hasLinkRegister && hasFP {
		w.chain.passUnreadableRecord(t, s, next)
	}
	w.add(frame, next)
	return Whole, true
}

// stepByFramePointer is stepByRules for a frame that has no rules to go by.
func (w *Walker[T]) stepByFramePointer(s *step) (End, bool) {
	t := &w.thread
	fp, hasFP := t.fp()
	if !hasFP {
		return s.endWithout(Lost), false
	}
	skips := !s.framed || s.kind != acrossStacks && w.maySkipCallers(s, fp)
	if !t.restoreCallerFromRecord(s, fp) {
		return w.followChain(skips), false
	}
	frame, next := w.find(t.caller.values[PC], true)
	if next == nil || s.kind != acrossStacks && !next.isReturnedTo(w.Arch) {
		return s.endWithout(Lost), false
	}
	if skips {
		w.addGap()
	}
	w.add(frame, next)
	return Whole, true
}

// maySkipCallers reports whether the record at fp may be that of an older frame.
// If it is, the current frame's return address must lie somewhere before it.
func (w *Walker[T]) maySkipCallers(s *step, fp uint64) bool {
	t := &w.thread
	if s.ownsRecord {
		return false
	}
	if lr, known := t.now.Get(w.Arch.RA); known && w.Arch.hasLinkRegister {
		saved, _ := t.Word(fp + 8)
		if saved != lr && w.mayBeReturnAddress(lr) {
			return true
		}
	}
	for at := t.sp(); at < fp; at += 8 {
		word, inCopy := t.Word(at)
		if !inCopy {
			return false
		}
		if w.mayBeReturnAddress(word) {
			return true
		}
	}
	// Old return addresses lie about in frames. One sample without any settles it for this address.
	if s != unknownStep && fp >= t.sp() && !t.now.interrupted {
		s.ownsRecord = true
	}
	return false
}

func (w *Walker[T]) mayBeReturnAddress(word uint64) bool {
	_, s := w.find(word, true)
	return s != nil && s.isReturnedTo(w.Arch)
}

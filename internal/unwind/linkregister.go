package unwind

import "github.com/fxprof/fxprof/internal/object/ehframe"

// lacksLinkRegister reports whether the return address is only in a register that
// is not known. That is so for a thread on arm64 which waits in a function without a frame.
func (t *thread) lacksLinkRegister(s *step) bool {
	return t.arch.hasLinkRegister && t.now.interrupted && s.returnAddress.Kind == ehframe.InRegister && !t.now.has(int(s.returnAddress.Register))
}

// largestSkippedFrame bounds the search of skipUnknownCaller, in bytes.
const largestSkippedFrame = 512

// skipUnknownCaller adds a Gap for the leaf's caller, whose frame starts at sp,
// and then the next frame, if it can find the return address into that.
//
// Frames hold old return addresses too. One is believed only if the frames on
// both sides of it have the sizes that their code gives them.
func (w *Walker[T]) skipUnknownCaller(leaf *step, sp uint64) bool {
	t := &w.thread
	for slot := sp; slot < sp+largestSkippedFrame; slot += 8 {
		pc, _ := t.Word(slot)
		frame, next := w.find(pc, true)
		if next == nil || next.recordOffset == 0 || !next.isReturnedTo(w.Arch) {
			continue
		}
		nextSP, found := w.endOfSkippedFrame(leaf, next, sp, slot)
		if !found {
			continue
		}
		*t.caller = frameState{}
		t.caller.Set(w.Arch.SP, nextSP)
		t.caller.Set(PC, pc)
		w.addGap()
		w.add(frame, next)
		return true
	}
	return false
}

// endOfSkippedFrame tries out that the frame which starts at sp returns to next, by the address in slot.
func (w *Walker[T]) endOfSkippedFrame(leaf, next *step, sp, slot uint64) (end uint64, fits bool) {
	t, m := &w.thread, next.module
	savedFP, hasSavedFP := t.Word(slot - 8) // Go saves it below the frame, which is not in the copy.
	nextSize := next.frameSize(w.Arch, true)
	end = savedFP - uint64(next.recordOffset+nextSize)

	skipped, _ := w.Arch.instructions.CallBefore(m.code.at, next.address+1)
	if skipped == 0 || m.isStub(skipped) {
		// The code does not say which function was called. GCC starts a frame with its record.
		fits = slot == sp+8 && nextSize > 0 && end > slot && end-sp <= largestSkippedFrame
		for at := slot; fits && at < end; at += 8 {
			word, _ := t.Word(at)
			fits = word != savedFP // Otherwise the true record is here, and the other is an old one.
		}
		return end, fits
	}
	call := m.callOf(w.Arch, skipped, leaf)
	if call == nil || call.recordOffset == 0 {
		return 0, false
	}
	size := call.frameSize(w.Arch, true)
	return sp + uint64(size), slot == sp+uint64(size+call.recordOffset+8) && (!hasSavedFP || end == sp+uint64(size))
}

// callOf returns the step of a call, in the function at start, that may lead to the leaf's function, or nil.
func (m *Module) callOf(arch *Arch, start uint64, leaf *step) *step {
	const instructionSize, longest = 4, 64 << 10
	if m.binary == nil {
		return nil
	}
	callee, end := leaf.module.extent(leaf.address).Start, min(m.extent(start).End, start+longest)
	for pc := start + instructionSize; pc <= end; pc += instructionSize {
		target, isCall := arch.instructions.CallBefore(m.code.at, pc)
		if isCall && (m == leaf.module && target == callee || m != leaf.module && (target == 0 || m.isStub(target))) {
			return m.step(arch, pc-1, uint32(pc-1-m.binary.ELF().Base), true)
		}
	}
	return nil
}

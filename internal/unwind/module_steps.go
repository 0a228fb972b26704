package unwind

import (
	"bytes"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/object/ehframe"
	"github.com/fxprof/fxprof/internal/object/gotab"
)

// findStep asks each source of steps in turn, the surest first.
func (m *Module) findStep(arch *Arch, address uint64, afterCall bool) *step {
	if !m.isFor(arch) {
		return &step{kind: byGuess, framed: true}
	}
	pc := address
	if afterCall {
		pc++
	}
	// Where there are rules, the code is read only if it may be where a signal handler returns to.
	isSignalReturn := func() bool { return arch.signalFrame.isAt(m.code.at, pc) }
	if f, found := m.goFunction(address); found {
		switch {
		case (pc == f.End || strings.HasPrefix(f.Name(), "runtime.sigreturn")) && isSignalReturn():
			return signalStep(arch)
		case f.Start == m.binary.ELF().Entry:
			return &step{kind: outermost}
		}
		return goStep(arch, f, address, m.code.at)
	}
	function, _ := m.function(address)
	row, hasRow := function.Row(address)
	if (!hasRow || pc == function.End || row.Signal) && isSignalReturn() {
		return signalStep(arch)
	}
	if afterCall && (!hasRow || pc == function.End) && m.endsContext(arch, pc) {
		return &step{kind: outermost, isContextEnd: true}
	}
	if hasRow {
		if arch == arm64 {
			mendLazyBinding(function, &row)
		}
		return rowStep(arch, &row)
	}
	if m.isStub(address) {
		return m.stubStep(arch, address)
	}
	if frame, ok := arch.instructions.FrameFromReturn(m.code.at, pc, afterCall); ok {
		return instructionStep(arch, frame)
	}
	if m.isAtEntryPoint(address) {
		return &step{kind: outermost}
	}
	if frame, ok := m.frameFromStart(arch, address, pc); ok {
		return instructionStep(arch, frame)
	}
	return &step{kind: byGuess, framed: true}
}

// function finds the unwind rules for an address. It opens a debug file only for code that has none of its own.
func (m *Module) function(address uint64) (ehframe.Function, bool) {
	if m.binary == nil {
		return m.jitRules.Find(address)
	}
	f, found := m.binary.Frames().Find(address)
	if found || m.binary.ELF().IsGo() {
		return f, found
	}
	return m.binary.DebugFileFrames().Find(address)
}

func (m *Module) goFunction(address uint64) (gotab.Func, bool) {
	if m.binary == nil || m.binary.GoTable() == nil {
		return gotab.Func{}, false
	}
	return m.binary.GoTable().Func(address)
}

// endsContext finds the root of a coroutine, whose address makecontext has put on its stack.
func (m *Module) endsContext(arch *Arch, pc uint64) bool {
	isHere := func(code string) bool { return bytes.HasPrefix(m.code.at(pc), []byte(code)) }
	return m.extent(pc).Start == pc && slices.ContainsFunc(arch.contextEnds, isHere)
}

// isAtEntryPoint finds the start of a program or of its loader, which often has no rules.
func (m *Module) isAtEntryPoint(address uint64) bool {
	const longestStart = 128 // bytes
	return m.binary != nil && m.binary.ELF().Entry != 0 && address-m.binary.ELF().Entry < longestStart
}

// isReturnedTo reports whether a word on the stack that leads to this step may be
// a return address, and is not just a pointer to code. JIT code always may, as
// interpreters push return addresses of their own making.
func (s *step) isReturnedTo(arch *Arch) bool {
	m := s.module
	if m == nil || m.binary == nil || !m.isFor(arch) || s.isSignal || s.kind == outermost {
		return true
	}
	return s.followsCall.get(func() bool {
		_, isCall := arch.instructions.CallBefore(m.code.at, s.address+1)
		return isCall || len(m.code.at(s.address)) == 0
	})
}

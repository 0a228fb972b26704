package unwind

import (
	"github.com/fxprof/fxprof/internal/object/ehframe"
	"github.com/fxprof/fxprof/internal/object/elffile"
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
	function, hasRules := m.function(address)
	row, hasRow := function.Row(address)
	// Rules are asked first where they can be, which saves reading the code.
	if (!hasRules || arch.hasLinkRegister) && arch.signalFrame.isAt(m.code.at, pc) {
		return signalStep(arch)
	}
	if s := m.goStep(arch, address); s != nil {
		return s
	}
	if hasRow {
		return rowStep(arch, &row)
	}
	if m.isStub(address) {
		return framelessStep(arch)
	}
	if frame, ok := arch.instructions.Frame(m.code.at, pc, afterCall); ok {
		return instructionStep(arch, frame)
	}
	if m.isAtEntryPoint(address) {
		return &step{kind: outermost}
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

func (m *Module) goStep(arch *Arch, address uint64) *step {
	if m.binary == nil || m.binary.GoTable() == nil {
		return nil
	}
	f, found := m.binary.GoTable().Func(address)
	if !found {
		return nil
	}
	if f.Start == m.binary.ELF().Entry {
		return &step{kind: outermost}
	}
	return goStep(arch, f, address)
}

// isStub finds PLT stubs, to which some linkers give no rules.
func (m *Module) isStub(address uint64) bool {
	if m.binary == nil {
		return false
	}
	for _, name := range elffile.StubSections {
		if stubs := m.binary.ELF().Section(name); stubs != nil && address-stubs.Addr < stubs.Size {
			return true
		}
	}
	return false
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
		return len(m.code.at(s.address)) == 0 || arch.instructions.FollowsCall(m.code.at, s.address+1)
	})
}

// distanceToCFA is for rules that count from a frame pointer which is not known.
// It reads the function from its start, and returns 0 if that gives no answer.
func (s *step) distanceToCFA(arch *Arch, afterCall bool) int64 {
	return s.frameSize.get(func() int64 {
		f, _ := s.module.function(s.address)
		// The cold part of a function has rules of its own, which start with the frame already made.
		first, ok := f.Row(f.Start)
		if entry := framelessStep(arch).cfa; !ok || first.CFA.Register != entry.Register || first.CFA.Offset != entry.Offset {
			return 0
		}
		pc := s.address
		if afterCall {
			pc++
		}
		// A call that never returns may be the function's last instruction.
		size, ok := arch.instructions.FrameSize(s.module.code.at, f.Start, max(f.End, pc+1), pc)
		if !ok {
			return 0
		}
		return size
	})
}

package unwind

import (
	"bytes"
	"sort"

	"github.com/fxprof/fxprof/internal/unwind/instructions"
	"github.com/fxprof/fxprof/library"
)

// frameFromStart is for a function that never returns, such as a server's main loop.
func (m *Module) frameFromStart(arch *Arch, address, pc uint64) (instructions.Frame, bool) {
	function, found := m.calledFunction(address)
	if !found && arch == amd64 {
		function, found = m.hotSpotMethod(address)
	}
	if !found {
		return instructions.Frame{}, false
	}
	return arch.instructions.FrameFromStart(m.code.at, function.Start, max(function.End, pc+1), pc)
}

func (m *Module) calledFunction(address uint64) (library.Range, bool) {
	if m.binary == nil {
		return library.Range{}, false
	}
	functions := m.called.get(m.binary.CalledFunctions)
	i := sort.Search(len(functions), func(i int) bool { return functions[i].Start > address })
	if i == 0 || address >= functions[i-1].End {
		return library.Range{}, false
	}
	return functions[i-1], true
}

// hotSpotMethod looks back for the instructions with which Java's compilers start
// a method on amd64: mov [rsp-n], eax, which tests for overflow, and push rbp.
// If they are another method's, no path leads from them to the address.
func (m *Module) hotSpotMethod(address uint64) (library.Range, bool) {
	const longest, pageSize = 32 << 10, 4 << 10
	const probe, probeSize, push = "\x89\x84\x24\x00", 7, 0x55
	if m.binary != nil || m.code.read == nil {
		return library.Range{}, false
	}
	for page := address &^ (pageSize - 1); address-page < longest; page -= pageSize {
		code := m.code.read(page, min(pageSize, address-page)+probeSize+1)
		for end := len(code); ; {
			end = bytes.LastIndex(code[:end], []byte(probe))
			if end < 0 {
				break
			}
			if start := page + uint64(end); start <= address && end+probeSize < len(code) && code[end+probeSize] == push {
				return library.Range{Start: start, End: start + longest}, true
			}
		}
	}
	return library.Range{}, false
}

// distanceToCFA is for rules that count from a frame pointer which is not known.
// It reads the function from its start, and returns 0 if that gives no answer.
func (s *step) distanceToCFA(arch *Arch, afterCall bool) int64 {
	return s.distance.get(func() int64 {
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
		frame, _ := arch.instructions.FrameFromStart(s.module.code.at, f.Start, max(f.End, pc+1), pc)
		return frame.Size
	})
}

// extent returns the function at an address, by Go's table or by the unwind rules.
func (m *Module) extent(address uint64) library.Range {
	if f, found := m.goFunction(address); found {
		return library.Range{Start: f.Start, End: f.End}
	}
	if f, found := m.function(address); found {
		return library.Range{Start: f.Start, End: f.End}
	}
	return library.Range{}
}

// frameSize returns the distance from the stack pointer to the CFA, or 0 if it is not known.
func (s *step) frameSize(arch *Arch, afterCall bool) int64 {
	switch {
	case s.countsFrom(arch.SP):
		return s.cfa.Offset
	case s.countsFrom(arch.FP):
		return s.distanceToCFA(arch, afterCall)
	}
	return 0
}

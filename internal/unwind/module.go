package unwind

import (
	"github.com/fxprof/fxprof/internal/object/ehframe"
	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/internal/object/gotab"
)

// A Module is the code of one ELF file. It reads its tables when it is first
// asked, and works each address's step out once.
type Module struct {
	file   *elffile.File
	frames *ehframe.Table
	golang *gotab.Table
	steps  map[uint32]*step
	recent *[1 << recentBits]recentStep // in front of steps, as hashing took a third of the time
}

const recentBits = 9

type recentStep struct {
	rel  uint32
	step *step
}

// NewModule returns the Module of a file.
func NewModule(file *elffile.File) *Module { return &Module{file: file} }

// A step leads from a frame to its caller's.
type step struct {
	kind          stepKind
	cfa           ehframe.Rule
	returnAddress ehframe.Rule
	saved         []savedRegister
	signal        bool
	// framed says that the frame pointer points at this frame's record: the
	// caller's frame pointer, and after it the return address.
	framed bool
}

type stepKind uint8

const (
	byFramePointer stepKind = iota // nothing better is known
	byRules
	acrossStacks // by frame pointer, and the end of the chain is a proper start
	outermost
)

type savedRegister struct {
	ehframe.Rule
	number uint8
}

var unknownStep = &step{kind: byFramePointer, framed: true}

func (m *Module) step(arch *Arch, rel uint32) *step {
	if m == nil {
		return unknownStep
	}
	if m.steps == nil {
		m.steps, m.recent, m.frames = map[uint32]*step{}, new([1 << recentBits]recentStep), ehframe.FromFile(m.file)
		if m.file.IsGo() {
			m.golang, _ = gotab.Find(m.file) // without it, Go's frame pointers still work
		}
	}
	recent := &m.recent[rel*0x9e37_79b9>>(32-recentBits)]
	if recent.rel != rel || recent.step == nil {
		if *recent = (recentStep{rel, m.steps[rel]}); recent.step == nil {
			recent.step = m.findStep(arch, m.file.Base+uint64(rel))
			m.steps[rel] = recent.step
		}
	}
	return recent.step
}

func (m *Module) findStep(arch *Arch, address uint64) *step {
	if m.golang != nil {
		if f, ok := m.golang.Func(address); ok && f.Start != m.file.Entry {
			return goStep(arch, f, address)
		}
	}
	if arch == arm64 && m.isSignalReturn(address) {
		return arm64SignalStep()
	}
	if f, ok := m.frames.Find(address); ok {
		if row, ok := f.Row(address); ok {
			return rowStep(arch, &row)
		}
	}
	return m.undescribedStep(arch, address)
}

// undescribedStep knows the two kinds of code that commonly lack unwind rules.
func (m *Module) undescribedStep(arch *Arch, address uint64) *step {
	const loaderStart = 128 // bytes, from the entry point of ld.so
	if address-m.file.Entry < loaderStart {
		return &step{kind: outermost}
	}
	for _, name := range elffile.StubSections {
		if stubs := m.file.Section(name); stubs != nil && address-stubs.Addr < stubs.Size {
			return sizedStep(arch, 0)
		}
	}
	return unknownStep
}

func rowStep(arch *Arch, row *ehframe.Row) *step {
	s := &step{kind: byRules, cfa: row.CFA, returnAddress: row.Registers[row.ReturnAddress], signal: row.Signal}
	switch s.returnAddress.Kind {
	case ehframe.Undefined:
		s.kind = outermost
	case ehframe.Unchanged:
		s.returnAddress = ehframe.Rule{Kind: ehframe.InRegister, Register: row.ReturnAddress}
	}
	for n, rule := range row.Registers {
		if rule.Kind != ehframe.Unchanged && uint8(n) != row.ReturnAddress {
			s.saved = append(s.saved, savedRegister{rule, uint8(n)})
		}
	}
	// On amd64 a function may save the register only to use it for something else.
	fp := row.Registers[arch.fp]
	s.framed = fp.Kind == ehframe.AtOffset && s.returnAddress.Kind == ehframe.AtOffset && s.returnAddress.Offset == fp.Offset+8 &&
		(arch.linked || s.cfa.Kind == ehframe.InRegister && s.cfa.Register == arch.fp) ||
		fp.Kind == ehframe.AtExpression && !s.signal // a frame that is realigned
	return s
}

func atOffset(offset int64) ehframe.Rule { return ehframe.Rule{Kind: ehframe.AtOffset, Offset: offset} }

// goStep goes by the frame's size, as Go's runtime does. The frame pointer would
// skip the caller of a function that has no frame, or none yet.
func goStep(arch *Arch, f gotab.Func, address uint64) *step {
	size := int64(f.FrameSize(address))
	switch {
	case f.IsOutermost():
		return &step{kind: outermost}
	case f.SwitchesStacks() || size < 0:
		return &step{kind: acrossStacks, framed: true}
	}
	return sizedStep(arch, size)
}

// sizedStep is for a frame in Go's layout, or for any function that has none.
func sizedStep(arch *Arch, size int64) *step {
	s := &step{kind: byRules, cfa: ehframe.Rule{Kind: ehframe.InRegister, Register: arch.sp, Offset: size}, framed: size > 0}
	switch {
	case !arch.linked:
		if s.cfa.Offset, s.returnAddress = size+8, atOffset(-8); s.framed {
			s.saved = []savedRegister{{atOffset(-16), arch.fp}}
		}
	case s.framed: // Go on arm64 keeps each record just below its frame
		s.returnAddress, s.saved = atOffset(-size), []savedRegister{{ehframe.Rule{Kind: ehframe.IsOffset, Offset: -8}, arch.fp}}
	default:
		s.returnAddress = ehframe.Rule{Kind: ehframe.InRegister, Register: arch.ra}
	}
	return s
}

// isSignalReturn finds arm64's way back from a signal handler, which has no
// unwind rules on purpose, by its code. The address may have been stepped back.
func (m *Module) isSignalReturn(address uint64) bool {
	const code = "\x68\x11\x80\xd2\x01\x00\x00\xd4" // mov x8, #139; svc #0
	return string(m.file.From((address+1)&^3, 8)) == code || string(m.file.From(address&^3-4, 8)) == code
}

func arm64SignalStep() *step {
	const firstRegister = 128 + 176 + 8 // past the siginfo, the start of the ucontext and the fault's address
	s := &step{kind: byRules, signal: true, cfa: ehframe.Rule{Kind: ehframe.InRegister, Register: arm64.sp}}
	for n := range uint8(ehframe.Registers) {
		s.saved = append(s.saved, savedRegister{atOffset(firstRegister + 8*int64(n)), n})
	}
	s.returnAddress = atOffset(firstRegister + 8*pcRegister)
	return s
}

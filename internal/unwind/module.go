package unwind

import (
	"debug/elf"
	"io"

	"github.com/fxprof/fxprof/internal/object"
	"github.com/fxprof/fxprof/internal/object/ehframe"
	"github.com/fxprof/fxprof/library"
)

// A Module is code that stacks pass through. It works the step of each address
// out once. It is not safe for concurrent use.
type Module struct {
	binary   *object.Binary // nil for JIT code
	jitRules *ehframe.Table
	code     codeReader
	called   lazy[[]library.Range]
	isLive   bool // its code may be replaced at any time

	steps  map[stepKey]*step
	recent *[1 << recentBits]recentStep // in front of steps, as hashing took a third of the time

	// These count the callers without rules that were seen with and without a frame pointer.
	framed, unframed int
}

// ForBinary returns the Module of an ELF file. It reads the file's tables when it first needs them.
func ForBinary(b *object.Binary) *Module {
	m := &Module{binary: b, recent: new([1 << recentBits]recentStep)}
	if f := b.ELF(); f.Section(".text") == nil || f.Has(".text") { // A debug file has no code.
		m.code.read = f.From
	}
	return m
}

// ForJIT returns the Module of one function that a JIT compiler has put at start.
// ehFrame is the .eh_frame of its jitdump record. That and code may be nil.
func ForJIT(start uint64, code, ehFrame []byte) *Module {
	// The rules are written as if they followed the code, at the next multiple of 8 bytes.
	m := &Module{jitRules: ehframe.Parse(ehFrame, start+(uint64(len(code))+7)&^7)}
	m.code.read = func(address, _ uint64) []byte {
		return code[min(address-start, uint64(len(code))):]
	}
	return m
}

// ForAnonymous returns the Module of all the code in a process that has no file.
// memory reads the process at its own addresses. It is nil if the process is gone.
func ForAnonymous(memory io.ReaderAt) *Module {
	if memory == nil {
		return new(Module)
	}
	read := func(address, size uint64) []byte {
		code := make([]byte, size)
		n, _ := memory.ReadAt(code, int64(address)) // Code that cannot be read is unwound without it.
		return code[:max(n, 0)]
	}
	return &Module{code: codeReader{read: read}, isLive: true}
}

// A stepKey is an address, shifted up by a bit that is set for a return address.
type stepKey uint64

const recentBits = 9

type recentStep struct {
	key  stepKey
	step *step
}

// maxSteps bounds the memory for a JIT compiler that keeps moving its code.
const maxSteps = 1 << 18

// step returns the step at an address, which has been stepped back if it is a return address.
func (m *Module) step(arch *Arch, address uint64, rel uint32, afterCall bool) *step {
	if m.binary != nil {
		address = uint64(rel)
	}
	key := stepKey(address << 1)
	if afterCall {
		key |= 1
	}
	if m.recent == nil {
		return m.knownStep(arch, key)
	}
	recent := &m.recent[uint32(key)*0x9e37_79b9>>(32-recentBits)]
	if recent.key != key || recent.step == nil {
		*recent = recentStep{key, m.knownStep(arch, key)}
	}
	return recent.step
}

func (m *Module) knownStep(arch *Arch, key stepKey) *step {
	if s := m.steps[key]; s != nil && !(m.isLive && s.liveCode.hasChanged(&m.code, s.address)) {
		return s
	}
	if m.steps == nil || len(m.steps) == maxSteps {
		m.steps = map[stepKey]*step{}
	}
	address, afterCall := uint64(key>>1), key&1 == 1
	if m.binary != nil {
		address += m.binary.ELF().Base
	}
	s := m.findStep(arch, address, afterCall)
	s.module, s.address, s.plain = m, address, plainFrameOf(s)
	if m.isLive {
		s.liveCode.remember(&m.code, address)
		m.code.forget()
	}
	m.steps[key] = s
	return s
}

// isFor is false for a file of another CPU, such as that of a 32-bit process.
func (m *Module) isFor(arch *Arch) bool {
	return m.binary == nil || m.binary.ELF().Machine == arch.machine && m.binary.ELF().Class == elf.ELFCLASS64
}

func (m *Module) countCaller(framed bool) {
	if framed {
		m.framed++
	} else {
		m.unframed++
	}
}

// framedRatio is how many callers with a frame pointer outweigh one without.
const framedRatio = 16

// hasShownFramePointers is keepsFramePointers with evidence.
func (m *Module) hasShownFramePointers() bool { return m.framed >= framedRatio*(m.unframed+1) }

// keepsFramePointers reports whether the module's code without rules is, as far
// as has been seen, part of the chain. A runtime that keeps frame pointers may
// still have a few stubs without.
func (m *Module) keepsFramePointers() bool { return m == nil || m.framed >= framedRatio*m.unframed }

package unwind

import (
	"debug/elf"

	"github.com/fxprof/fxprof/internal/unwind/instructions"
)

// An Arch is what unwinding needs to know of a kind of CPU.
type Arch struct {
	// The DWARF numbers of the stack pointer, the frame pointer and the return address.
	SP, FP, RA int

	machine         elf.Machine
	instructions    *instructions.Set
	hasLinkRegister bool   // a call puts the return address in RA, not on the stack
	preserved       uint64 // the registers that a function must leave as they were
	// addressBits has the widths that a kernel may give addresses, widest first. With
	// pointer authentication, the bits above that hold a return address's signature.
	addressBits []int
	signalFrame signalFrame
	// contextEnds are the first instructions of the code that a function of makecontext returns to.
	contextEnds []string
}

// Archs has the CPUs that can be unwound, by GOARCH.
var Archs = map[string]*Arch{"amd64": amd64, "arm64": arm64}

var amd64 = &Arch{
	SP: 7, FP: 6, RA: 16,
	machine:      elf.EM_X86_64,
	instructions: instructions.AMD64,
	preserved:    1<<3 | 1<<6 | 0xf<<12, // rbx, rbp, and r12 to r15
	signalFrame:  amd64SignalFrame,
	// glibc's __start_context: mov rsp, rbx and then mov rdi, [rsp] or, before 2.28, pop rdi.
	contextEnds: []string{"\x48\x89\xdc\x48\x8b\x3c\x24", "\x48\x89\xdc\x5f"},
}

var arm64 = &Arch{
	SP: 31, FP: 29, RA: 30,
	machine:         elf.EM_AARCH64,
	instructions:    instructions.ARM64,
	hasLinkRegister: true,
	preserved:       0x7ff << 19, // x19 to x29
	addressBits:     []int{48, 47, 42, 39},
	signalFrame:     arm64SignalFrame,
}

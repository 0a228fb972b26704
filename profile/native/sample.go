package native

import (
	"runtime"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/unwind"
)

// A Sample is what a profiler has learnt of a thread at one moment. Any part may be
// missing. Registers and Stack find every caller, on amd64 and arm64, as far as the copy
// goes. Chain alone finds those that keep frame pointers. With all three, the chain goes
// on where the copy ends.
type Sample struct {
	// Registers are those of user space.
	Registers Registers
	// Stack is a copy of the thread's memory from its stack pointer up. 32 KiB is
	// enough for most code.
	Stack []byte
	// Chain is the program counter in user space, and then the return addresses that
	// were found by frame pointer. Kernel is the same for the kernel. Each is in the order
	// of bpf_get_stack, and of perf_event's callchain without its context markers.
	Chain, Kernel []uint64
}

// Registers are those of a thread. A field that is 0 counts as unknown. These four are
// enough for nearly all code, and [PtraceRegisters] and [PerfRegisters] keep the others too.
type Registers struct {
	PC, SP, FP uint64
	LR         uint64 // the link register of arm64

	all unwind.Registers
}

// PerfRegisters converts the user registers of a perf_event sample. mask is the event's
// sample_regs_user, and values has one for each of its bits.
func PerfRegisters(mask uint64, values []uint64) Registers {
	var all unwind.Registers
	perfevent.SetRegisters(&all, runtime.GOARCH, mask, values)
	return registersOf(all)
}

func registersOf(all unwind.Registers) Registers {
	r := Registers{all: all}
	for field, number := range r.fields {
		*field, _ = all.Get(number)
	}
	return r
}

// fields yields each exported field with the unwinder's number for it.
func (r *Registers) fields(yield func(*uint64, int) bool) {
	arch := unwind.Archs[runtime.GOARCH]
	if yield(&r.PC, unwind.PC) && arch != nil && yield(&r.SP, arch.SP) && yield(&r.FP, arch.FP) && runtime.GOARCH == "arm64" {
		yield(&r.LR, arch.RA)
	}
}

func (s *Sample) state() unwind.State {
	state := unwind.State{Registers: s.Registers.all, Stack: s.Stack, Chain: s.Chain}
	for field, number := range s.Registers.fields {
		if *field != 0 {
			state.Registers.Set(number, *field)
		}
	}
	return state
}

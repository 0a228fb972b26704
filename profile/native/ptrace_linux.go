package native

import (
	"syscall"

	"github.com/fxprof/fxprof/internal/unwind"
)

// PtraceRegisters converts what [syscall.PtraceGetRegs] has read, which is also the
// layout of the pt_regs that an eBPF program gets. It exists only on Linux. On a CPU
// other than amd64 and arm64 it keeps only the program counter.
func PtraceRegisters(from syscall.PtraceRegs) Registers {
	var all unwind.Registers
	for number, value := range inDWARFOrder(&from) {
		all.Set(number, value)
	}
	all.Set(unwind.PC, from.PC())
	return registersOf(all)
}

package unwind

import (
	"bytes"

	"github.com/fxprof/fxprof/internal/unwind/instructions"
)

// A signalFrame describes the kernel's struct rt_sigframe, and the two
// instructions that a handler returns to. On arm64 those have no unwind rules on
// purpose, and on amd64 some C libraries give them none.
type signalFrame struct {
	setNumber, systemCall string // for rt_sigreturn
	firstRegister         int64  // from the stack pointer, once the handler has returned
	registers             []int  // in the order of struct sigcontext
}

var amd64SignalFrame = signalFrame{
	setNumber:     "\x48\xc7\xc0\x0f\x00\x00\x00", // mov rax, 15
	systemCall:    "\x0f\x05",
	firstRegister: 40, // past the start of the ucontext
	registers:     []int{8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, PC},
}

var arm64SignalFrame = signalFrame{
	setNumber:     "\x68\x11\x80\xd2", // mov x8, #139
	systemCall:    "\x01\x00\x00\xd4",
	firstRegister: 128 + 176 + 8, // past the siginfo, the start of the ucontext and the fault's address
	registers:     []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC},
}

// isAt reports whether pc is at either instruction, or just past them, as it is during the system call.
func (f *signalFrame) isAt(code instructions.Code, pc uint64) bool {
	both := []byte(f.setNumber + f.systemCall)
	for _, done := range []int{0, len(f.setNumber), len(both)} {
		if bytes.HasPrefix(code(pc-uint64(done)), both) {
			return true
		}
	}
	return false
}

func signalStep(arch *Arch) *step {
	s := &step{kind: byRules, isSignal: true, interrupts: true, cfa: inRegister(arch.SP, 0)}
	for i, number := range arch.signalFrame.registers {
		if rule := atOffset(arch.signalFrame.firstRegister + 8*int64(i)); number == PC {
			s.returnAddress = rule
		} else {
			s.saved = append(s.saved, savedRegister{rule, number})
		}
	}
	return s
}

package native

import "syscall"

func inDWARFOrder(r *syscall.PtraceRegs) []uint64 { return append(r.Regs[:], r.Sp) }

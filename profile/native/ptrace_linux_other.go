//go:build linux && !amd64 && !arm64

package native

import "syscall"

func inDWARFOrder(*syscall.PtraceRegs) []uint64 { return nil }

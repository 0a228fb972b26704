package perfevent

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/fxprof/fxprof/internal/perf/procfs"
)

var clockOffset = sync.OnceValue(procfs.OwnMonotonicOffset)

// Now returns the time on the clock of the records. That is the host's monotonic
// clock, which a time namespace shifts for us but not for the kernel.
func Now() int64 {
	var now unix.Timespec
	offset := clockOffset()
	unix.RawSyscall(unix.SYS_CLOCK_GETTIME, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&now)), 0) // raw for the poller's reason
	return now.Nano() - int64(offset)
}

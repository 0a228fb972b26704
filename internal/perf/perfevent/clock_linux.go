package perfevent

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/fxprof/fxprof/internal/perf/procfs"
)

var clockOffset = sync.OnceValue(procfs.OwnMonotonicOffset)

// Now returns the time on the clock of the records. That is the host's monotonic
// clock, which a time namespace shifts for us but not for the kernel.
func Now() int64 {
	var now unix.Timespec
	offset := clockOffset()
	unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return now.Nano() - int64(offset)
}

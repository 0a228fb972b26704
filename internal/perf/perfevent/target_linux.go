package perfevent

import (
	"fmt"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/fxprof/fxprof/internal/perf/procfs"
)

// Start starts cmd and samples it from its first instruction.
//
// It opens disabled events on a thread of our own and starts the command from
// there. The child inherits them, and its exec enables them.
func (s *Session) Start(cmd *exec.Cmd) error {
	s.attr.Bits |= unix.PerfBitEnableOnExec
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so nothing else is started from this thread
		err := s.open(0)
		if errno, ok := err.(unix.Errno); ok {
			err = explain(errno)
		} else if err == nil {
			err = cmd.Start()
		}
		started <- err
		<-s.closed
	}()
	return <-started
}

// maxRescans bounds the chase after a process that never stops starting threads.
const maxRescans = 8

// Attach samples all threads of a running process.
func (s *Session) Attach(pid int) error {
	s.attr.Bits &^= unix.PerfBitDisabled
	tried := map[int]bool{}
	// A thread that starts meanwhile inherits events only if its parent has them
	// already. Nothing says whether it did, so it gets its own, and isEcho drops the double.
	for scan, found := 0, true; found && scan < maxRescans; scan++ {
		found = false
		for _, tid := range procfs.Threads(pid) {
			if tried[tid] {
				continue
			}
			if tried[tid], found = true, true; scan > 0 && s.heard == nil {
				s.heard = map[threadOnCPU]uint64{}
			}
			err := s.open(tid)
			switch errno, _ := err.(unix.Errno); {
			case err == nil, errno == unix.ESRCH: // it has ended
			case isRefusal(errno):
				return fmt.Errorf("may not sample process %d (%w): run as its user, or with CAP_PERFMON and CAP_SYS_PTRACE", pid, err)
			case errno != 0:
				return explain(errno)
			default:
				return err
			}
		}
	}
	if s.rings == nil {
		return fmt.Errorf("process %d has ended", pid)
	}
	return nil
}

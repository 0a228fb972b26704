package record

import (
	"os"
	"slices"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/perf/procfs"
	"github.com/fxprof/fxprof/internal/recorder"
)

// introduce tells the builder what /proc says of a process that was running before
// its events were opened. Whatever changes meanwhile is in the rings as well.
func (f *follower) introduce(pid int, since int64) error {
	var waiting []int
	for _, tid := range procfs.Threads(pid) {
		status, ok := procfs.StatusOf(tid)
		if !ok || status.Ended() {
			continue
		}
		origin := perfevent.Origin{PID: pid, TID: tid, Time: since}
		f.Present(recorder.Task{Origin: origin, Name: procfs.ThreadName(pid, tid), Running: status.Running()})
		if !status.Running() {
			waiting = append(waiting, tid)
		}
	}
	mappings, err := procfs.Mappings(pid)
	// The executable goes first, as it did when the process started.
	executable, _ := os.Readlink(procfs.Path(pid, "exe"))
	if i := slices.IndexFunc(mappings, func(m procfs.Mapping) bool { return m.Path == executable }); i > 0 {
		mappings[0], mappings[i] = mappings[i], mappings[0]
	}
	for _, m := range mappings {
		origin := perfevent.Origin{PID: pid, TID: pid, Time: perfevent.Now()}
		f.Builder.Mmap(&perfevent.Mmap{Origin: origin, Start: m.Start, End: m.End, Offset: m.Offset, Inode: m.Inode, Path: m.Path})
	}
	if f.wall && err == nil {
		f.findWaits(pid, waiting)
	}
	return err
}

// introduceStranger is for one of many, which must not fail the recording.
func (f *follower) introduceStranger(pid int, since int64) {
	if f.introduce(pid, since) != nil {
		f.reporter.warnf(MissingNames, "", "the functions of other users' processes will have no names: reading their mappings needs CAP_SYS_PTRACE")
	}
}

// findWaits gives stacks to threads that may never run again, as in a deadlock.
func (f *follower) findWaits(pid int, tids []int) {
	for _, tid := range tids {
		// This is done once, and without a frame pointer to go on from, so the copy is large.
		wait, waiting, err := procfs.WaitOf(pid, tid, 4*MaxStackSize)
		if err != nil {
			f.reporter.warnf(NoWaitStacks, "", "threads that are already waiting have no stacks until they run: that needs CAP_SYS_PTRACE, or kernel.yama.ptrace_scope at 0")
			return
		}
		if waiting {
			origin := perfevent.Origin{PID: pid, TID: tid, Time: perfevent.Now()}
			f.Waiting(recorder.Waiter{Origin: origin, Syscall: wait.Syscall, SP: wait.SP, PC: wait.PC, Stack: wait.Stack, Kernel: wait.Kernel})
		}
	}
}

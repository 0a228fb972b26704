package recorder

import (
	"fmt"
	"iter"
	"maps"
	"runtime"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/library"
)

// NewLive returns a Builder for processes that are running on this machine.
func NewLive(o Options) (*Builder, error) {
	o.VDSO, o.Arch = ownVDSO(), unwind.Archs[runtime.GOARCH]
	if !o.UserOnly {
		kernel, err := kernelLibraries()
		if err != nil {
			o.Warn(Warning{Kind: NoKernelNames, Text: fmt.Sprintf("kernel functions will have no names: %v", err)})
		}
		o.Kernel = func([]perfevent.Mmap) []library.LibraryInfo { return kernel }
	}
	return New(o)
}

// Close releases the files that were kept for their names. It comes after the last Result.
func (b *Builder) Close() {}

// A Task is a thread that was there before its events were opened.
type Task struct {
	perfevent.Origin
	Name    string
	Running bool
}

// Present adds a thread whose start had no record.
func (b *Builder) Present(t Task) {
	b.Comm(&perfevent.Comm{Origin: t.Origin, Name: t.Name})
	b.Switch(&perfevent.Switch{Origin: t.Origin, Out: true, Preempted: t.Running})
}

// A Waiter is where a thread was already waiting when its events were opened.
type Waiter struct {
	perfevent.Origin
	Syscall int // -1 if it is in none
	SP, PC  uint64
	Stack   []byte   // from SP up
	Kernel  []string // the names of functions, leaf first
}

// Waiting comes after Present and the mappings of the process.
func (b *Builder) Waiting(Waiter) {}

// Resident notes the level of a process's resident memory.
func (b *Builder) Resident(pid int, now, bytes int64) {}

// Processes yields the pids of those that have run since the last call.
func (b *Builder) Processes() iter.Seq[int] { return maps.Keys(b.processes) }

// Follows reports whether a process is running, or has only just ended.
func (b *Builder) Follows(pid int) bool { return b.processes[pid] != nil }

// Tick tells the Builder that it has had all the records up to now.
func (b *Builder) Tick(now int64) {
	if !b.Paused() {
		b.advance(b.time(now))
	}
}

// Rotate returns what has been recorded up to now, and starts afresh from there.
func (b *Builder) Rotate(now int64) *Snapshot {
	s := b.Snapshot(now)
	s.last, b.sealed = true, nil
	b.history.forget(b.time(now))
	return s
}

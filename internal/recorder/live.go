package recorder

import (
	"iter"
	"maps"
	"runtime"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/recorder/code"
	"github.com/fxprof/fxprof/internal/unwind"
)

// NewLive returns a Builder for processes that are running on this machine.
func NewLive(o Options) (*Builder, error) {
	o.Arch = unwind.Archs[runtime.GOARCH]
	b, err := New(code.Live(o.Profile.Start, o.Epoch), o)
	if err == nil && !o.UserOnly {
		b.code.PrepareKernel() // now, as the rings would overflow meanwhile
	}
	return b, err
}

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
func (b *Builder) Processes() iter.Seq[int] { return maps.Keys(b.tasks.processes) }

// Follows reports whether a process is running, or has only just ended.
func (b *Builder) Follows(pid int) bool { return b.tasks.processes[pid] != nil }

// Tick tells the Builder that it has had all the records up to now. It moves the
// window on, which an idle process has no samples for, and releases files.
func (b *Builder) Tick(now int64) {
	if !b.Paused() {
		b.timeline.advance(b.epoch.since(now))
	}
	b.code.Sweep(now)
}

package recorder

import (
	"time"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/library"
)

// A life is what a profile shows of a process or a thread besides its samples.
type life struct {
	name       string
	start, end time.Duration
	ended      bool
	// lastSegment is the serial of the last one that it has a track in, or 0.
	lastSegment uint64
}

func (l *life) finish(t time.Duration) { l.end, l.ended = max(t, l.start), true }

type process struct {
	life
	pid      int
	serial   uint64
	threads  map[int]*thread // those that are running, by tid
	code     code
	language library.Language // once it has a track
	perfMap  *perfMap         // once it has had anonymous code
}

type thread struct {
	life
	process *process
	tid     int
	clock   clock
}

// thread returns the thread of a record. It makes one up if the record of its
// start was lost, or came before we were listening.
func (b *Builder) thread(o perfevent.Origin) *thread {
	proc := b.processes[o.PID]
	if proc == nil && o.PID == 0 {
		proc = b.addProcess("idle", o)
	} else if proc == nil {
		proc = b.addProcess("unknown", o)
	}
	if th := proc.threads[o.TID]; th != nil {
		return th
	}
	t := b.time(o.Time)
	th := &thread{life: life{name: proc.name, start: t}, process: proc, tid: o.TID, clock: clock{lastSample: t}}
	if proc.threads[o.TID] = th; b.root == nil {
		b.root = th
	}
	return th
}

// addProcess ends any process that had the pid.
func (b *Builder) addProcess(name string, o perfevent.Origin) *process {
	t := b.time(o.Time)
	if old := b.processes[o.PID]; old != nil {
		b.endProcess(old, t)
	}
	proc := &process{life: life{name: name, start: t}, pid: o.PID, serial: b.serial(), threads: map[int]*thread{}}
	proc.code.version, b.processes[o.PID] = proc.serial, proc
	return proc
}

// endProcess frees what only a running process needs: segments may keep the rest for long.
func (b *Builder) endProcess(proc *process, t time.Duration) {
	proc.finish(t)
	proc.threads, proc.code, proc.perfMap = nil, code{}, nil
	delete(b.processes, proc.pid)
}

// Fork starts a thread, and a process too if it is the first.
func (b *Builder) Fork(t *perfevent.Task) {
	parent := b.thread(perfevent.Origin{PID: t.ParentPID, TID: t.ParentTID, Time: t.Time})
	if t.PID != t.ParentPID {
		child := b.addProcess(parent.process.name, t.Origin)
		if !b.incomplete { // or we might miss its exec, and give another program the parent's names
			child.code = parent.process.code.clone()
			child.code.version = child.serial
		}
	} else {
		b.endThread(parent.process, t.TID, t.Time) // if the exit of its tid was lost
	}
	th := b.thread(t.Origin)
	th.rename(parent.name)
	th.clock.leave(b.time(t.Time), true) // it has yet to get a CPU
}

// Exit ends a thread, and its process too if it is the last.
func (b *Builder) Exit(t *perfevent.Task) {
	if proc := b.processes[t.PID]; proc != nil {
		if b.endThread(proc, t.TID, t.Time); len(proc.threads) == 0 {
			b.endProcess(proc, b.time(t.Time))
		}
	}
}

func (b *Builder) endThread(proc *process, tid int, t int64) {
	if th := proc.threads[tid]; th != nil {
		th.finish(b.time(t))
		th.clock = clock{}
	}
	delete(proc.threads, tid)
}

// Comm renames a thread. An exec leaves nothing of the process but its pid.
func (b *Builder) Comm(c *perfevent.Comm) {
	if !c.Exec {
		b.thread(c.Origin).rename(c.Name)
		return
	}
	if b.root != nil && b.root.process.pid == c.PID && b.root.lastSegment == 0 {
		b.root = nil // it was only on its way to becoming the command
	}
	b.addProcess(c.Name, c.Origin)
	b.thread(c.Origin).clock.enter(b.time(c.Time))
}

func (th *thread) rename(name string) {
	if th.name = name; th.tid == th.process.pid {
		th.process.name = name
	}
}

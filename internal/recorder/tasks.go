package recorder

import (
	"time"

	"github.com/fxprof/fxprof/internal/perfevent"
	"github.com/fxprof/fxprof/profile"
)

type process struct {
	*profile.Process
	threads map[int]*thread // those that are running, by tid
	code    code
	perfMap *perfMap // once it has had anonymous code
}

type thread struct {
	process *process
	tid     int
	name    string
	start   time.Duration
	added   *profile.Thread // nil until it has something to show
	clock   clock
}

// track adds the thread to the profile when it is first needed, so that the
// many which never run for a whole interval leave no empty tracks.
func (th *thread) track() *profile.Thread {
	if th.added == nil {
		th.added = th.process.AddThread(th.name, th.tid, th.start)
	}
	return th.added
}

// thread returns the thread of a record. It makes one up if the record of its
// start was lost, or came before we were listening.
func (b *Builder) thread(o perfevent.Origin) *thread {
	proc := b.processes[o.PID]
	if proc == nil {
		proc = b.addProcess(b.profile.AddProcess("unknown", o.PID, b.time(o.Time)))
	}
	if th := proc.threads[o.TID]; th != nil {
		return th
	}
	t := b.time(o.Time)
	th := &thread{process: proc, tid: o.TID, name: proc.Name(), start: t, clock: clock{lastSample: t}}
	if proc.threads[o.TID] = th; b.root == nil {
		b.root = th
	}
	return th
}

// addProcess ends any process that had the pid.
func (b *Builder) addProcess(added *profile.Process) *process {
	if old := b.processes[added.PID()]; old != nil {
		old.SetEnd(max(added.Start(), old.Start()))
	}
	proc := &process{Process: added, threads: map[int]*thread{}, code: code{modules: &b.modules}}
	b.processes[added.PID()] = proc
	return proc
}

// Fork starts a thread, and a process too if it is the first.
func (b *Builder) Fork(t *perfevent.Task) {
	parent := b.thread(perfevent.Origin{PID: t.ParentPID, TID: t.ParentTID, Time: t.Time})
	if t.PID != t.ParentPID {
		b.addProcess(parent.process.Fork(t.PID, b.time(t.Time))).code = parent.process.code.clone()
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
			proc.SetEnd(max(b.time(t.Time), proc.Start()))
			delete(b.processes, t.PID)
		}
	}
}

func (b *Builder) endThread(proc *process, tid int, t int64) {
	if th := proc.threads[tid]; th != nil && th.added != nil {
		th.added.SetEnd(max(b.time(t), th.start))
	}
	delete(proc.threads, tid)
}

// Comm renames a thread. An exec leaves nothing of the process but its pid.
func (b *Builder) Comm(c *perfevent.Comm) {
	if c.Exec {
		b.addProcess(b.profile.AddProcess(c.Name, c.PID, b.time(c.Time)))
	}
	th := b.thread(c.Origin)
	if th.rename(c.Name); c.Exec {
		th.clock.enter(b.time(c.Time))
	}
}

func (th *thread) rename(name string) {
	if th.name = name; th.added != nil {
		th.added.SetName(name)
	}
	if th.tid == th.process.PID() {
		th.process.SetName(name)
	}
}

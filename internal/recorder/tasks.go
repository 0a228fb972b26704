package recorder

import (
	"path"
	"strings"
	"time"

	"github.com/fxprof/fxprof/internal/perfevent"
	"github.com/fxprof/fxprof/internal/tables"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// maxComm is where the kernel cuts a name.
const maxComm = 15

type process struct {
	*profile.Process
	threads map[int]*thread // those that are running, by tid
	code    tables.Mappings // everything executable, in a file or not
}

type thread struct {
	process *process
	tid     int
	name    string
	start   time.Duration
	added   *profile.Thread // nil until it has something to show

	lastSample time.Duration
	owedCPU    time.Duration
}

// track adds the thread to the profile when it is first needed, so that the
// many which never run for a whole interval leave no empty tracks.
func (th *thread) track() *profile.Thread {
	if th.added == nil {
		th.added = th.process.AddThread(th.name, th.tid, th.start)
	}
	return th.added
}

// spend returns the CPU time for a sample at t. The timer jitters, so a period
// can exceed the time since the last sample; the excess goes to later ones.
func (th *thread) spend(t, period time.Duration) time.Duration {
	th.owedCPU += period
	cpu := min(th.owedCPU, max(t-th.lastSample, 0))
	th.owedCPU, th.lastSample = th.owedCPU-cpu, max(t, th.lastSample)
	return cpu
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
	th := &thread{process: proc, tid: o.TID, name: proc.Name(), start: t, lastSample: t}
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
	proc := &process{Process: added, threads: map[int]*thread{}}
	b.processes[added.PID()] = proc
	return proc
}

// Fork starts a thread, and a process too if it is the first.
func (b *Builder) Fork(t *perfevent.Task) {
	parent := b.thread(perfevent.Origin{PID: t.ParentPID, TID: t.ParentTID, Time: t.Time})
	if t.PID != t.ParentPID {
		b.addProcess(parent.process.Fork(t.PID, b.time(t.Time))).code = parent.process.code.Clone()
	} else {
		b.endThread(parent.process, t.TID, t.Time) // if the exit of its tid was lost
	}
	b.thread(t.Origin).rename(parent.name)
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
	b.thread(c.Origin).rename(c.Name)
}

func (th *thread) rename(name string) {
	if th.name = name; th.added != nil {
		th.added.SetName(name)
	}
	if th.tid == th.process.PID() {
		th.process.SetName(name)
	}
}

// Mmap maps a library, or unmaps one where something else has taken its place.
func (b *Builder) Mmap(m *perfevent.Mmap) {
	if m.Start >= m.End {
		return
	}
	th := b.thread(m.Origin)
	proc, r := th.process, library.Range{Start: m.Start, End: m.End}
	proc.code.Add(tables.Mapping{First: m.Start, Last: m.End - 1})
	info, ok := b.binaries.describe(m)
	if !ok {
		proc.RemoveLibMapping(r)
		return
	}
	lib := b.profile.InternLibrary(info.LibraryInfo)
	proc.AddLibMapping(lib, r, info.relativeStart)
	b.binaries.register(lib, info.binary)
	if name := path.Base(info.Path); len(th.name) == maxComm && strings.HasPrefix(name, th.name) {
		th.rename(name)
	}
}

// plausible cuts a user stack where it leaves executable memory. In code without
// frame pointers the kernel's walk follows whatever that register holds, and
// yields data, not callers. During an exec, the old program's address is left over.
func (proc *process) plausible(leafFirst []uint64, inKernel bool) []uint64 {
	around := tables.Mapping{First: 1}
	for i, address := range leafFirst {
		if i > 0 {
			address--
		}
		if address < around.First || address > around.Last {
			var mapped bool
			if around, mapped = proc.code.Around(address); !mapped && i == 0 && !inKernel {
				return leafFirst[:1] // it did run there
			} else if !mapped {
				return leafFirst[:i]
			}
		}
	}
	return leafFirst
}

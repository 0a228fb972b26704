package recorder

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/recorder/code"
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
	space    *code.Space
	language library.Language // once it has a track
}

type thread struct {
	life
	process *process
	tid     int
	clock   clock
}

func (th *thread) rename(name string) {
	th.name = name
	if th.tid == th.process.pid {
		th.process.name = name
	}
}

// tasks follows processes and threads from their start to their end.
type tasks struct {
	epoch *epoch
	code  *code.Catalog

	processes map[int]*process // those that are running, by pid
	root      *thread          // the first one heard of
	serials   uint64
	// mayMissExecs says that any record may be missing, without a word.
	mayMissExecs bool
}

// running returns nil for a thread that has ended or is not known.
func (ts *tasks) running(pid, tid int) *thread {
	if proc := ts.processes[pid]; proc != nil {
		return proc.threads[tid]
	}
	return nil
}

// thread returns the thread of a record. It makes one up if the record of its
// start was lost, or came before we were listening.
func (ts *tasks) thread(o perfevent.Origin) *thread {
	if th := ts.running(o.PID, o.TID); th != nil {
		return th
	}
	proc := ts.processes[o.PID]
	if proc == nil && o.PID == 0 {
		proc = ts.addProcess("idle", o, ts.code.NewSpace(o.PID, 0))
	} else if proc == nil {
		proc = ts.addProcess("unknown", o, ts.code.NewSpace(o.PID, 0))
	}
	t := ts.epoch.since(o.Time)
	th := &thread{life: life{name: proc.name, start: t}, process: proc, tid: o.TID, clock: clock{lastSample: t}}
	proc.threads[o.TID] = th
	if ts.root == nil {
		ts.root = th
	}
	return th
}

// addProcess ends any process that had the pid.
func (ts *tasks) addProcess(name string, o perfevent.Origin, space *code.Space) *process {
	t := ts.epoch.since(o.Time)
	if old := ts.processes[o.PID]; old != nil {
		ts.endProcess(old, t)
	}
	ts.serials++
	proc := &process{life: life{name: name, start: t}, pid: o.PID, serial: ts.serials, threads: map[int]*thread{}, space: space}
	ts.processes[o.PID] = proc
	return proc
}

// endProcess frees what only a running process needs, as segments may keep the rest for long.
func (ts *tasks) endProcess(proc *process, t time.Duration) {
	proc.finish(t)
	proc.threads = nil
	proc.space.Close()
	delete(ts.processes, proc.pid)
}

func (ts *tasks) fork(t *perfevent.Task) {
	parent := ts.thread(perfevent.Origin{PID: t.ParentPID, TID: t.ParentTID, Time: t.Time})
	switch {
	case t.PID == t.ParentPID:
		ts.endThread(parent.process, t.TID, t.Time) // if the exit of its tid was lost
	case ts.mayMissExecs: // another program must not get the parent's names
		ts.addProcess(parent.process.name, t.Origin, ts.code.NewSpace(t.PID, t.Time))
	default:
		ts.addProcess(parent.process.name, t.Origin, parent.process.space.Fork(t.PID, t.Time))
	}
	th := ts.thread(t.Origin)
	th.rename(parent.name)
	th.clock.leave(ts.epoch.since(t.Time), true) // it has yet to get a CPU
}

func (ts *tasks) exec(o perfevent.Origin, name string) {
	if ts.root != nil && ts.root.process.pid == o.PID && ts.root.lastSegment == 0 {
		ts.root = nil // it was only on its way to becoming the command
	}
	ts.addProcess(name, o, ts.code.NewSpace(o.PID, o.Time))
	ts.thread(o).clock.enter(ts.epoch.since(o.Time))
}

func (ts *tasks) exit(o perfevent.Origin) {
	proc := ts.processes[o.PID]
	if proc == nil {
		return
	}
	ts.endThread(proc, o.TID, o.Time)
	if len(proc.threads) == 0 {
		ts.endProcess(proc, ts.epoch.since(o.Time))
	}
}

func (ts *tasks) endThread(proc *process, tid int, t int64) {
	if th := proc.threads[tid]; th != nil {
		th.finish(ts.epoch.since(t))
		th.clock = clock{}
	}
	delete(proc.threads, tid)
}

// threads yields those that are running, by pid and tid.
func (ts *tasks) threads() iter.Seq[*thread] {
	return func(yield func(*thread) bool) {
		for _, pid := range slices.Sorted(maps.Keys(ts.processes)) {
			threads := ts.processes[pid].threads
			for _, tid := range slices.Sorted(maps.Keys(threads)) {
				if !yield(threads[tid]) {
					return
				}
			}
		}
	}
}

// A Survivor is a process that outlives the recording.
type Survivor struct {
	Name string
	PID  int
}

func (ts *tasks) survivors() (all []Survivor) {
	for _, pid := range slices.Sorted(maps.Keys(ts.processes)) {
		all = append(all, Survivor{ts.processes[pid].name, pid})
	}
	return all
}

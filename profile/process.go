package profile

import (
	"iter"
	"slices"
	"time"

	"github.com/fxprof/fxprof/internal/tables"
)

// A Process is an address space and its threads, between a start and an end.
// An exec ends a Process and adds one with the same pid.
type Process struct {
	profile *Profile
	name    string
	pid     int
	life    lifetime
	labels  []label

	threads     []*Thread
	main        *Thread
	counters    []*Counter
	allocations []Allocation

	mappings    tables.Mappings
	cache       *tables.MappingCache
	kernelEpoch int // the profile's, when cache was made
	// version is unique in the profile, and changes with the meaning of any
	// address that has been translated.
	version uint64
	group   uint64 // unique in the profile
	// unsettled is how many more stacks skip the memo. While the version keeps
	// changing, it could only miss.
	unsettled int
}

type label struct{ key, value string }

// AddProcess adds a process that started at the given time. A pid may be used
// again: each Process is a track of its own.
func (p *Profile) AddProcess(name string, pid int, start time.Duration) *Process {
	proc := &Process{profile: p, name: name, pid: pid, life: lifetime{start: start}, group: uint64(len(p.processes))}
	p.processes = append(p.processes, proc)
	return proc
}

// Fork adds a process that starts at t with this one's name, labels and
// mappings, and no threads.
func (proc *Process) Fork(pid int, t time.Duration) *Process {
	child := proc.profile.AddProcess(proc.name, pid, t)
	child.labels, child.mappings = slices.Clone(proc.labels), proc.mappings.Clone()
	return child
}

// Name returns the name of the process.
func (proc *Process) Name() string { return proc.name }

// SetName renames the process. The viewer shows only the last name.
func (proc *Process) SetName(name string) { proc.name = name }

// PID returns the process id.
func (proc *Process) PID() int { return proc.pid }

// Start returns when the process started.
func (proc *Process) Start() time.Duration { return proc.life.start }

// End returns when the process ended, and whether it has.
func (proc *Process) End() (time.Duration, bool) { return proc.life.end, proc.life.ended }

// SetEnd records when the process ended, and with it every thread that has no
// end of its own.
func (proc *Process) SetEnd(t time.Duration) { proc.life.setEnd(proc.profile, "Process.SetEnd", t) }

// SetLabel gives the process a key and a value, such as "region" and "eu". The
// viewer lists them in its information panel, and [Read] restores them.
func (proc *Process) SetLabel(key, value string) {
	key = valid(key)
	if i := proc.labelIndex(key); i >= 0 {
		proc.labels[i].value = value
	} else {
		proc.labels = append(proc.labels, label{key, value})
	}
}

// Label returns the value that [Process.SetLabel] gave a key, or "".
func (proc *Process) Label(key string) string {
	if i := proc.labelIndex(key); i >= 0 {
		return proc.labels[i].value
	}
	return ""
}

func (proc *Process) labelIndex(key string) int {
	return slices.IndexFunc(proc.labels, func(l label) bool { return l.key == key })
}

// Labels yields the keys and values in the order in which the keys were first set.
func (proc *Process) Labels() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, l := range proc.labels {
			if !yield(l.key, l.value) {
				return
			}
		}
	}
}

// Threads yields the threads in the order in which they were added.
func (proc *Process) Threads() iter.Seq[*Thread] { return slices.Values(proc.threads) }

package recorder

import (
	"iter"
	"slices"
	"time"

	"github.com/fxprof/fxprof/profile"
)

// A level is the resident memory of a process at a moment.
type level struct {
	time  time.Duration
	bytes int64
}

// memory is how a process's resident memory has changed. Snapshots share its
// levels, so none is ever written again.
type memory []level

// A census is the times at which the memory of the processes is read.
type census struct {
	tick, tickBefore  time.Duration // the times of the last two calls of Tick
	current, previous time.Duration // those of the last two calls of Processes
}

// Processes yields the pids of those that have run since the last call, and so may have another size.
func (b *Builder) Processes() iter.Seq[int] {
	c := &b.census
	c.previous, c.current = c.current, c.tick
	var pids []int
	for pid, proc := range b.tasks.processes {
		if proc.hasRun {
			pids = append(pids, pid)
			proc.hasRun = proc.mayBeRunning()
		}
	}
	return slices.Values(pids)
}

func (proc *process) mayBeRunning() bool {
	for _, th := range proc.threads {
		if th.clock.state != blocked {
			return true
		}
	}
	return false
}

// Resident notes the level of a process's resident memory.
func (b *Builder) Resident(pid int, now, bytes int64) {
	proc := b.tasks.processes[pid]
	if proc == nil {
		return
	}
	m := proc.memory.since(b.store.since)
	if len(m) > 0 {
		last := m[len(m)-1]
		if last.bytes == bytes {
			return
		}
		// The viewer joins levels by straight lines, which would turn a rest and a step into a slope.
		if b.census.previous > last.time {
			m = append(m, level{b.census.previous, last.bytes})
		}
	}
	proc.memory = append(m, level{b.epoch.since(now), bytes})
}

// since leaves out the levels that a later one had replaced by t.
func (m memory) since(t time.Duration) memory {
	for len(m) > 1 && m[1].time <= t {
		m = m[1:]
	}
	return m
}

// addTo gives a process a track of its memory from start to end, unless it was too short-lived for a graph.
func (m memory) addTo(proc *profile.Process, start, end time.Duration) {
	const shortest = 100 * time.Millisecond
	if len(m) == 0 || end-proc.Start() < shortest {
		return
	}
	info := profile.MemoryCounter("Resident memory")
	info.Description = "The part of the process's memory that is in RAM, with what it shares with others"
	info.Tooltip = slices.DeleteFunc(info.Tooltip, func(row profile.TooltipRow) bool { return row.Source == profile.TooltipOperations })
	counter := proc.AddCounter(info)
	var last level
	for _, last = range m.since(start) {
		counter.AddLevel(max(last.time, start), float64(last.bytes))
	}
	if end > max(last.time, start) {
		counter.AddLevel(end, float64(last.bytes))
	}
}

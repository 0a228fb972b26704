package traceconv

import (
	"time"

	"github.com/fxprof/fxprof/profile"
)

type counters struct {
	heap, alive gauge
	// fromBefore counts the goroutines that are older than the trace. It may not
	// mention them until a second has passed, so alive goes without them.
	fromBefore int
}

func (cs *counters) goroutines(now time.Duration, change int) {
	cs.alive.set(now, cs.alive.last.level+float64(change))
}

func (cs *counters) write(proc *profile.Process) {
	goroutines := proc.AddCounter(profile.CounterInfo{Name: "Goroutines", Color: profile.GraphTeal})
	goroutines.AddLevel(0, float64(cs.fromBefore))
	for _, r := range cs.alive.readings() {
		goroutines.AddLevel(r.time, r.level+float64(cs.fromBefore))
	}
	readings := cs.heap.readings()
	if len(readings) == 0 {
		return
	}
	info := profile.MemoryCounter("Heap")
	info.Label, info.Description = "Heap", "Bytes in objects, live or not yet freed"
	heap := proc.AddCounter(info)
	heap.AddLevel(0, readings[0].level) // the runtime tells of each change, so it was about that until then
	for _, r := range readings {
		heap.AddLevel(r.time, r.level)
	}
}

// A gauge keeps the highest and the last level of each millisecond.
type gauge struct {
	kept       []reading
	peak, last reading
	pending    bool
}

type reading struct {
	time  time.Duration
	level float64
}

func (g *gauge) set(t time.Duration, level float64) {
	if t/time.Millisecond != g.last.time/time.Millisecond {
		g.flush()
	}
	g.last = reading{t, level}
	if !g.pending || level >= g.peak.level {
		g.peak, g.pending = g.last, true
	}
}

func (g *gauge) flush() {
	for _, r := range [...]reading{g.peak, g.last} {
		if g.pending && (len(g.kept) == 0 || r.level != g.kept[len(g.kept)-1].level) {
			g.kept = append(g.kept, r)
		}
	}
	g.pending = false
}

func (g *gauge) readings() []reading {
	g.flush()
	return g.kept
}

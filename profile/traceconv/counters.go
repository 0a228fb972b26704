package traceconv

import (
	"time"

	"golang.org/x/exp/trace"

	"github.com/fxprof/fxprof/profile"
)

type counters struct {
	heap, alive gauge
	// fromBefore counts the goroutines that are older than the trace. It may not
	// mention them until a second has passed, so alive goes without them.
	fromBefore int
}

func (cs *counters) metric(proc *profile.Process, now time.Duration, m trace.Metric) {
	if m.Name != "/memory/classes/heap/objects:bytes" || m.Value.Kind() != trace.ValueUint64 {
		return
	}
	if cs.heap.counter == nil {
		info := profile.MemoryCounter("Heap")
		info.Label, info.Description = "Heap", "Bytes in objects, live or not yet freed"
		cs.heap.add(proc, info)
	}
	cs.heap.set(now, float64(m.Value.Uint64()))
}

func (cs *counters) goroutines(proc *profile.Process, now time.Duration, change int) {
	if cs.alive.counter == nil {
		cs.alive.add(proc, profile.CounterInfo{Name: "Goroutines", Color: profile.GraphTeal})
	}
	cs.alive.set(now, cs.alive.last.level+float64(change))
}

func (cs *counters) flush(proc *profile.Process, now time.Duration) {
	cs.goroutines(proc, now, 0)
	cs.alive.counter.AddSample(0, float64(cs.fromBefore), 0)
	cs.heap.flush()
	cs.alive.flush()
}

// A gauge gives a counter the highest and the last level of each millisecond.
type gauge struct {
	counter    *profile.Counter
	written    float64
	peak, last reading
	pending    bool
}

type reading struct {
	time  time.Duration
	level float64
}

func (g *gauge) add(proc *profile.Process, info profile.CounterInfo) {
	g.counter = proc.AddCounter(info)
	g.counter.AddSample(0, 0, 0) // or the graph would start before the trace
}

func (g *gauge) set(t time.Duration, level float64) {
	if t/time.Millisecond != g.last.time/time.Millisecond {
		g.flush()
	}
	if g.last = (reading{t, level}); !g.pending || level >= g.peak.level {
		g.peak, g.pending = g.last, true
	}
}

func (g *gauge) flush() {
	for _, r := range []reading{g.peak, g.last} {
		if g.pending && r.level != g.written {
			g.counter.AddSample(r.time, r.level-g.written, 0)
			g.written = r.level
		}
	}
	g.pending = false
}

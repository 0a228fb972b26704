package profile

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// A Counter is a quantity of a process that changes over time, drawn as a graph
// of its own.
type Counter struct {
	profile *Profile
	info    CounterInfo
	samples []CounterSample
}

// A CounterSample is one change of a [Counter].
type CounterSample struct {
	Time       time.Duration
	Change     float64 // since the previous sample
	Operations int     // that made the change; 0 if unknown
}

// AddCounter adds a counter to the process. Start from [MemoryCounter],
// [BandwidthCounter] or [PowerCounter], or set only a Name.
func (proc *Process) AddCounter(info CounterInfo) *Counter {
	info = info.withDefaults()
	if err := info.check(); err != nil {
		proc.profile.misuse("AddCounter", "counter %q: %v", info.Name, err)
		info = CounterInfo{Name: info.Name, Description: info.Description, Unit: info.Unit, Rate: info.Rate}.withDefaults()
	}
	c := &Counter{profile: proc.profile, info: info}
	proc.counters = append(proc.counters, c)
	return c
}

// Counters yields the counters in the order in which they were added.
func (proc *Process) Counters() iter.Seq[*Counter] { return slices.Values(proc.counters) }

// Info returns the counter's description, with the defaults filled in.
func (c *Counter) Info() CounterInfo { return c.info.withDefaults() }

// AddSample records by how much the quantity has changed since the previous
// sample, not its level, and in how many operations (0 if unknown). Samples may
// come in any order.
func (c *Counter) AddSample(t time.Duration, change float64, operations int) {
	if !finite(change) || operations < 0 {
		c.profile.misuse("Counter.AddSample", "counter %q: the change %v is not finite, or the %d operations are negative", c.info.Name, change, operations)
		return
	}
	c.samples = append(c.samples, CounterSample{t, change, operations})
}

// Samples yields the counter's samples by time.
func (c *Counter) Samples() iter.Seq[CounterSample] {
	return func(yield func(CounterSample) bool) {
		slices.SortStableFunc(c.samples, func(a, b CounterSample) int { return cmp.Compare(a.Time, b.Time) })
		slices.Values(c.samples)(yield)
	}
}

// fromZero yields the samples as they are written. The viewer discards the
// first row's change, so one that matters gets an empty row before it.
func (c *Counter) fromZero() iter.Seq[CounterSample] {
	return func(yield func(CounterSample) bool) {
		first := true
		for s := range c.Samples() {
			if first && (s.Change != 0 || s.Operations != 0) && !yield(CounterSample{Time: shifted(s.Time, -c.profile.options.Interval)}) {
				return
			}
			if first = false; !yield(s) {
				return
			}
		}
	}
}

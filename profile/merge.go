package profile

import (
	"reflect"
	"slices"
)

// Merge adds everything in other to p and leaves other as it is. If both have
// an [Options.Start], other's times are moved onto p's clock. p keeps its Options.
//
// A process of other continues a process of p that has the same pid and name and
// has not ended; likewise its threads, by tid, name and weight type, and its
// counters, by their [CounterInfo]. So the pieces of a long recording join up
// again. Anything else gets a track of its own, without mappings.
//
// The handles of other do not work in p.
func (p *Profile) Merge(other *Profile) {
	const call = "Merge"
	if other == nil || other == p {
		p.misuse(call, "the other profile is nil, or this one")
		return
	}
	c := newCopier(call, other, p)
	if !p.options.Start.IsZero() && !other.options.Start.IsZero() {
		c.shift = other.options.Start.Sub(p.options.Start)
	}
	p.recorded.cover(span{c.time(other.recorded.start), c.time(other.recorded.end), other.recorded.known})
	earlier := p.info
	for _, info := range other.info {
		if info = c.info(info); !slices.ContainsFunc(earlier, func(have Info) bool { return reflect.DeepEqual(have, info) }) {
			p.info = append(p.info, info)
		}
	}
	for file, text := range other.sources {
		p.SetSource(file, text)
	}
	running := runningByID(p.processes, func(proc *Process) (trackID, bool) { return proc.id(), !proc.life.ended })
	for _, from := range other.processes {
		to, continues := running.claim(from.id())
		if !continues {
			to = p.AddProcess(from.name, from.pid, c.time(from.life.start))
		}
		c.mergeProcess(to, from)
	}
}

// A trackID is what must be equal for one process or thread to continue another.
type trackID struct {
	number int
	name   string
	weight WeightType
}

func (proc *Process) id() trackID { return trackID{number: proc.pid, name: proc.name} }
func (th *Thread) id() trackID    { return trackID{th.tid, th.name, th.WeightType()} }

// unclaimed holds the processes or threads that can still be continued.
type unclaimed[T any] map[trackID]T

func runningByID[T any](items []T, describe func(T) (id trackID, running bool)) unclaimed[T] {
	u := unclaimed[T]{}
	for _, item := range items {
		if id, running := describe(item); running {
			u[id] = item
		}
	}
	return u
}

func (u unclaimed[T]) claim(id trackID) (T, bool) {
	item, ok := u[id]
	delete(u, id)
	return item, ok
}

// join makes l cover a later or an earlier piece of the same life.
func (l *lifetime) join(piece lifetime) {
	l.start, l.end, l.ended = min(l.start, piece.start), piece.end, piece.ended
}

func (c *copier) mergeProcess(to, from *Process) {
	to.life.join(c.lifetime(from.life))
	for _, l := range from.labels {
		to.SetLabel(l.key, l.value)
	}
	running := runningByID(to.threads, func(th *Thread) (trackID, bool) { return th.id(), !th.life.ended })
	threads := map[*Thread]*Thread{}
	for _, th := range from.threads {
		into, continues := running.claim(th.id())
		if !continues {
			into = c.addThread(to, th)
		}
		threads[th] = into
		into.life.join(c.lifetime(th.life))
		into.visibility = max(into.visibility, th.visibility)
		for r := range th.samples.rows() {
			c.sample(into, r)
		}
		for _, s := range th.spans {
			c.span(into, s)
		}
		for m, values := range th.Markers() {
			c.marker(into, m, values)
		}
	}
	for _, a := range from.allocations {
		c.allocation(threads[a.Thread], a)
	}
	c.mergeCounters(to, from)
}

// addThread adds an empty thread like from.
func (c *copier) addThread(to *Process, from *Thread) *Thread {
	th := to.addThread(from.name, from.tid, c.time(from.life.start), from.IsMain())
	th.weightType, th.visibility = from.WeightType(), from.visibility
	return th
}

func (c *copier) mergeCounters(to, from *Process) {
	earlier := slices.Clone(to.counters)
	for _, counter := range from.counters {
		var into *Counter
		if i := slices.IndexFunc(earlier, func(have *Counter) bool { return reflect.DeepEqual(have.info, counter.info) }); i >= 0 {
			into = earlier[i]
			earlier = slices.Delete(earlier, i, i+1)
		} else {
			into = to.AddCounter(counter.info)
		}
		for _, s := range counter.samples {
			into.AddSample(c.time(s.Time), s.Change, s.Operations)
		}
	}
}

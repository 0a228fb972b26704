package traceconv

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/exp/trace"

	"github.com/fxprof/fxprof/profile"
)

type goroutine struct {
	id    trace.GoID
	group *group // nil until one of its stacks has shown where it started
	state state
	// pending are the states that ended before it had a group.
	pending []state
	regions []interval
}

// maxPending is far more than a goroutine goes through without showing a stack.
const maxPending = 64

type state struct {
	kind       trace.GoState
	reason     string
	stack      profile.Stack
	start, end time.Duration
}

func (c *converter) goroutine(id trace.GoID) *goroutine {
	g := c.goroutines[id]
	if g == nil {
		g = &goroutine{id: id}
		c.goroutines[id] = g
	}
	return g
}

func (c *converter) transition(t trace.StateTransition) {
	g, stack := c.goroutine(t.Resource.Goroutine()), c.stacks.ofEvent(t.Stack)
	if stack.root != "" {
		c.groupOf(g, stack)
	}
	from, to := t.Goroutine()
	next := state{kind: to, reason: t.Reason, stack: stack.Stack, start: c.now}
	switch {
	case from == to: // each part of a trace repeats the states, and may add a stack
		g.state.stack = cmp.Or(g.state.stack, stack.Stack)
		return
	case from == trace.GoUndetermined: // it has been so since before the trace
		next.start = 0
		c.counters.fromBefore++
	case from == trace.GoNotExist:
		c.counters.goroutines(c.program, c.now, +1)
	default:
		c.endState(g)
	}
	if to == trace.GoRunnable {
		next.stack = cmp.Or(next.stack, g.state.stack) // it still stands where it stopped
	}
	if g.state = next; to == trace.GoNotExist {
		c.endGoroutine(g)
		c.counters.goroutines(c.program, c.now, -1)
	}
}

func (c *converter) endState(g *goroutine) {
	s := g.state
	if s.end = c.now; s.kind == trace.GoUndetermined || s.kind == trace.GoNotExist || s.end <= s.start {
		return
	}
	if g.group == nil && len(g.pending) < maxPending {
		g.pending = append(g.pending, s)
		return
	}
	c.groupOf(g, stack{})
	c.addState(g, s)
}

func (c *converter) endGoroutine(g *goroutine) {
	if len(g.pending) > 0 {
		c.groupOf(g, stack{})
	}
	for _, region := range slices.Backward(g.regions) {
		c.end(region)
	}
	delete(c.goroutines, g.id)
}

func (c *converter) addState(g *goroutine, s state) {
	name, category := c.markers.stateLook(s)
	key := timeKey{s.stack, name, category}
	if s.kind == trace.GoRunning { // where, only the CPU samples can say
		g.group.running += s.end - s.start
		s.stack, key.stack = profile.Stack{}, g.group.start
	}
	g.group.times.add(key, s.start, s.end)
	c.markers.add(&g.group.track, c.now, marker{kind: stateMarker, name: name, category: category, start: s.start, end: s.end, stack: s.stack, goroutine: g.id})
}

package traceconv

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/exp/trace"
)

// An interval is a marker that has begun. One whose beginning is not in the trace starts at 0.
type interval struct {
	marker
	on *track
}

func (c *converter) end(i interval) {
	i.end = c.now
	c.markers.add(i.on, c.now, i.marker)
}

// begin returns an interval on the track of the event's goroutine.
func (c *converter) begin(e *trace.Event, kind markerKind, name string) interval {
	stack := c.stacks.ofEvent(e.Stack())
	i := interval{marker{kind: kind, name: name, category: c.markers.annotation, start: c.now, stack: stack.Stack, goroutine: e.Goroutine()}, c.runtime}
	if g := c.goroutines[e.Goroutine()]; g != nil {
		i.on = &c.groupOf(g, stack).track
	}
	return i
}

func (c *converter) task(e *trace.Event) {
	task := e.Task()
	i, begun := c.tasks[task.ID]
	if !begun {
		i = c.begin(e, taskMarker, cmp.Or(task.Type, "Task"))
		i.task, i.parent = task.ID, task.Parent
	}
	if e.Kind() == trace.EventTaskBegin {
		c.tasks[task.ID] = i
		return
	}
	if delete(c.tasks, task.ID); !begun {
		i.start = 0
	}
	c.end(i)
}

func (c *converter) region(e *trace.Event) {
	g := c.goroutine(e.Goroutine())
	if n := len(g.regions); e.Kind() == trace.EventRegionEnd && n > 0 {
		c.end(g.regions[n-1])
		g.regions = g.regions[:n-1]
		return
	}
	i := c.begin(e, regionMarker, e.Region().Type)
	if i.task = e.Region().Task; e.Kind() == trace.EventRegionBegin {
		g.regions = append(g.regions, i)
	} else {
		i.start = 0
		c.end(i)
	}
}

func (c *converter) log(e *trace.Event) {
	log := e.Log()
	i := c.begin(e, logMarker, cmp.Or(log.Category, "Log"))
	i.task, i.text = log.Task, log.Message
	c.end(i)
}

type rangeKey struct {
	name  string
	scope trace.ResourceID
}

// runtimeRange follows the garbage collector and the pauses.
func (c *converter) runtimeRange(e *trace.Event) {
	r := e.Range()
	key := rangeKey{r.Name, r.Scope}
	i, begun := c.ranges[key]
	if !begun {
		i = interval{marker{kind: gcWorkMarker, name: r.Name, category: c.markers.gc, goroutine: trace.NoGoroutine}, c.runtime}
		if e.Kind() == trace.EventRangeBegin {
			i.start, i.stack, i.goroutine = c.now, c.stacks.ofEvent(e.Stack()).Stack, e.Goroutine()
		}
		if reason, ok := strings.CutPrefix(r.Name, "stop-the-world"); ok {
			i.kind, i.name, i.text, i.category = pauseMarker, "Stop the world", strings.Trim(reason, " ()"), c.markers.pause
		} else if r.Scope.Kind == trace.ResourceNone {
			i.kind, i.name, i.text = pauseMarker, "GC", r.Name
		}
	}
	if c.ranges[key] = i; e.Kind() == trace.EventRangeEnd {
		delete(c.ranges, key)
		c.end(i)
	}
}

// endOpenIntervals ends, with the trace, all that has not ended.
func (c *converter) endOpenIntervals() {
	for _, id := range slices.Sorted(maps.Keys(c.goroutines)) {
		c.endState(c.goroutines[id])
		c.endGoroutine(c.goroutines[id])
	}
	open := slices.AppendSeq(slices.Collect(maps.Values(c.tasks)), maps.Values(c.ranges))
	slices.SortFunc(open, func(a, b interval) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.task, b.task), cmp.Compare(a.name, b.name), cmp.Compare(a.goroutine, b.goroutine))
	})
	for _, i := range open {
		c.end(i)
	}
}

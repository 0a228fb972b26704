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

func (c *converter) end(i *interval) {
	i.end = c.now
	c.markers.add(i.on, c.now, &i.marker)
}

// begin returns an interval on the track of the event's goroutine.
func (c *converter) begin(e *event, kind markerKind, name string) interval {
	stack := c.stacks.ofEvent(e.stack)
	i := interval{marker{kind: kind, name: name, category: c.markers.annotation, start: c.now, stack: stack.Stack, goroutine: e.goroutine}, c.runtime}
	if g := c.known(e.goroutine); g != nil {
		i.on = &c.groupOf(g, stack).track
	}
	return i
}

// A task is one of runtime/trace.
type task struct {
	interval
	earlier *task // that the same goroutine began
	ended   bool
	// handedOver says that another goroutine ended it, so the one that began it was not working on it.
	handedOver bool
}

func (c *converter) task(e *event) {
	t, begun := c.tasks[e.task]
	if !begun {
		t = &task{interval: c.begin(e, taskMarker, cmp.Or(e.name, "Task"))}
		t.task, t.parent = e.task, e.parent
	}
	if e.kind == trace.EventTaskBegin {
		c.tasks[e.task] = t
		if g := c.known(e.goroutine); g != nil && !begun {
			t.earlier, g.task = g.openTask(), t
		}
		return
	}
	delete(c.tasks, e.task)
	if !begun {
		t.start = 0
	}
	t.ended, t.handedOver = true, e.goroutine != t.goroutine
	c.end(&t.interval)
}

func (g *goroutine) openTask() *task {
	for g.task != nil && g.task.ended {
		g.task = g.task.earlier
	}
	return g.task
}

// A region is one of runtime/trace. The outermost of a goroutine has no name at first:
// it stands for one from before the trace, which only its end would reveal.
type region struct {
	interval
	outer    *region
	taskName string
}

func (g *goroutine) innermostRegion() *region {
	if g.region == nil {
		g.region = new(region)
	}
	return g.region
}

func (c *converter) region(e *event) {
	g := c.goroutine(e.goroutine)
	current := g.innermostRegion()
	if e.kind == trace.EventRegionEnd && current.outer != nil {
		c.end(&current.interval)
		g.region = current.outer
		return
	}
	r := region{interval: c.begin(e, regionMarker, e.name)}
	r.task = e.task
	if t := c.tasks[r.task]; t != nil {
		r.taskName = t.name
	}
	if e.kind == trace.EventRegionBegin {
		r.outer, g.region = current, &r
		return
	}
	r.start = 0
	c.end(&r.interval)
	*current, g.region = r, nil
}

func (c *converter) log(e *event) {
	i := c.begin(e, logMarker, cmp.Or(e.name, "Log"))
	i.task, i.text = e.task, e.text
	c.end(&i)
}

type rangeKey struct {
	name  string
	scope trace.ResourceID
}

// runtimeRange follows the garbage collector and the pauses.
func (c *converter) runtimeRange(e *event) {
	key := rangeKey{e.name, e.scope}
	i, begun := c.ranges[key]
	if !begun {
		i = interval{marker{kind: gcWorkMarker, name: e.name, category: c.markers.gc, goroutine: trace.NoGoroutine}, c.runtime}
		if e.kind == trace.EventRangeBegin {
			i.start, i.stack, i.goroutine = c.now, c.stacks.ofEvent(e.stack).Stack, e.goroutine
		}
		if reason, ok := strings.CutPrefix(e.name, "stop-the-world"); ok {
			i.kind, i.name, i.text, i.category = pauseMarker, "Stop the world", strings.Trim(reason, " ()"), c.markers.pause
		} else if e.scope.Kind == trace.ResourceNone {
			i.kind, i.name, i.text = pauseMarker, "GC", e.name
		}
	}
	c.ranges[key] = i
	if e.kind == trace.EventRangeEnd {
		delete(c.ranges, key)
		c.end(&i)
	}
}

// endOpenIntervals ends, with the trace, all that has not ended.
func (c *converter) endOpenIntervals() {
	for _, id := range slices.Sorted(maps.Keys(c.goroutines)) {
		c.endState(c.goroutines[id])
		c.endGoroutine(c.goroutines[id])
	}
	open := slices.Collect(maps.Values(c.ranges))
	for _, t := range c.tasks {
		open = append(open, t.interval)
	}
	slices.SortFunc(open, func(a, b interval) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.task, b.task), cmp.Compare(a.name, b.name), cmp.Compare(a.goroutine, b.goroutine))
	})
	for _, i := range open {
		c.end(&i)
	}
}

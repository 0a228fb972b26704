package traceconv

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/note"
	"github.com/fxprof/fxprof/profile"
)

// A group is the goroutines that start in one function.
type group struct {
	track
	name       string
	start      profile.Stack // just that function
	goroutines int
	times      timeSheet
	running    time.Duration
	timeTrack  *profile.Thread
}

const (
	otherGroup   = "other goroutines"
	unknownGroup = "goroutines of unknown start"
)

// groupOf decides on a goroutine's group, by a stack of it if that is the first.
func (c *converter) groupOf(g *goroutine, s stack) *group {
	if g.group != nil {
		return g.group
	}
	name := cmp.Or(s.root, unknownGroup)
	if c.groups[name] == nil && len(c.groups) >= c.options.MaxGroups {
		name = otherGroup
		c.sharedGroup++
	}
	if g.group = c.groups[name]; g.group == nil {
		g.group = &group{name: name, track: track{Thread: c.program.AddThread(name, 2*len(c.groups)+3, 0)}}
		for callers := s.Stack; name == s.root && callers != (profile.Stack{}); callers, _ = c.p.SplitStack(callers) {
			g.group.start = callers
		}
		c.groups[name], c.groupOrder = g.group, append(c.groupOrder, g.group)
	}
	g.group.goroutines++
	for _, s := range g.pending {
		c.addState(g, s)
	}
	g.pending = nil
	return g.group
}

// timeStep keeps the samples of goroutine time in proportion to the trace.
func (c *converter) timeStep() int64 {
	var slots float64
	for _, g := range c.groupOrder {
		slots += g.times.slotsInUse()
	}
	step := 1 + int64(slots/float64(min(10_000+200*c.events, 4_000_000)))
	if step > 1 {
		note.Addf(c.p, "Resolution", "long waits have one sample for each %v, so a shorter range may have too much or too little of them", time.Duration(step)*slotLength)
	}
	return step
}

func (c *converter) finishGroup(g *group, step int64) {
	c.markers.flush(&g.track)
	if g.goroutines > 1 {
		g.SetName(fmt.Sprintf("%s ×%d", g.name, g.goroutines))
	}
	g.timeTrack = c.time.AddThread(g.Name(), g.TID()+1, 0)
	g.timeTrack.SetWeightType(profile.WeightMilliseconds)
	g.times.write(g.timeTrack, step, func(key timeKey) profile.Stack {
		state := frame.Label(c.p.InternString("[" + key.state + "]")).WithCategory(key.category)
		return c.time.ExtendStack(cmp.Or(key.stack, g.start), state)
	})
}

// showBusiest goes by running time, as the viewer would prefer the tracks that wait the most.
func (c *converter) showBusiest() {
	const shown = 6
	c.runtime.SetVisibility(profile.Visible)
	groups := slices.SortedStableFunc(slices.Values(c.groupOrder), func(a, b *group) int { return cmp.Compare(b.running, a.running) })
	for i, g := range groups[:min(shown, len(groups))] {
		g.SetVisibility(profile.Visible)
		g.timeTrack.SetVisibility(profile.Visible)
		if i == 0 && g.SampleCount() > 0 {
			g.SetVisibility(profile.Selected)
		} else if i == 0 {
			g.timeTrack.SetVisibility(profile.Selected)
		}
	}
}

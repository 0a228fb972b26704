package traceconv

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/exp/trace"

	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/internal/note"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// cpuInterval is that of runtime/pprof. A trace does not say if it was changed.
const cpuInterval = 10 * time.Millisecond

type converter struct {
	options       Options
	p             *profile.Profile
	program, time *profile.Process
	runtime       *track // of what belongs to no goroutine
	stacks        *stacks
	markers       *markers
	counters      counters

	groups     map[string]*group // by start function
	groupOrder []*group
	goroutines map[trace.GoID]*goroutine
	tasks      map[trace.TaskID]interval
	ranges     map[rangeKey]interval

	epoch       trace.Time
	now         time.Duration
	started     bool
	events      int
	cpuSamples  int
	sharedGroup int // goroutines that are in the last one for want of room
}

func newConverter(options Options) *converter {
	options.Name, options.MaxGroups = cmp.Or(options.Name, "Go program"), cmp.Or(options.MaxGroups, 64)
	p := profile.New(profile.Options{Product: options.Name, Interval: cpuInterval, ImportedFrom: "Go execution trace"})
	c := &converter{
		options: options, p: p, program: p.AddProcess(options.Name, 1, 0), time: p.AddProcess("Goroutine time", 2, 0),
		markers: newMarkers(p, cmp.Or(options.MergeAfter, 10_000)),
		groups:  map[string]*group{}, goroutines: map[trace.GoID]*goroutine{}, tasks: map[trace.TaskID]interval{}, ranges: map[rangeKey]interval{},
	}
	c.program.SetLabel(library.LanguageLabel, string(library.Go))
	c.time.SetLabel(library.LanguageLabel, string(library.Go))
	measure.Samples.Label(c.program)
	measure.Time.Label(c.time)
	c.runtime, c.stacks = &track{Thread: c.program.AddThread("Go runtime", 1, 0)}, newStacks(p, c.program)
	return c
}

func (c *converter) run(r io.Reader, minor int) (err error) {
	defer func() {
		if r := recover(); r != nil { // the reader is not hardened against corrupt input
			err = fmt.Errorf("it is corrupt: %v", r)
		}
	}()
	events, err := trace.NewReader(r)
	if err != nil && strings.Contains(err.Error(), "version") {
		return versionError(minor)
	}
	for err == nil {
		var e trace.Event
		if e, err = events.ReadEvent(); err == nil {
			c.handle(&e)
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

func (c *converter) handle(e *trace.Event) {
	if !c.started {
		c.started, c.epoch = true, e.Time()
	}
	if e.Kind() == trace.EventSync {
		c.sync(e.Sync())
		return
	}
	c.events++
	c.now = max(c.now, e.Time().Sub(c.epoch))
	switch e.Kind() {
	case trace.EventStateTransition:
		if t := e.StateTransition(); t.Resource.Kind == trace.ResourceGoroutine {
			c.transition(t)
		}
	case trace.EventStackSample:
		c.sample(e)
	case trace.EventMetric:
		c.counters.metric(c.program, c.now, e.Metric())
	case trace.EventRangeBegin, trace.EventRangeActive, trace.EventRangeEnd:
		c.runtimeRange(e)
	case trace.EventTaskBegin, trace.EventTaskEnd:
		c.task(e)
	case trace.EventRegionBegin, trace.EventRegionEnd:
		c.region(e)
	case trace.EventLog:
		c.log(e)
	}
}

func (c *converter) sync(s trace.Sync) {
	c.stacks.forget()
	if o := c.p.Options(); s.ClockSnapshot != nil && o.Start.IsZero() {
		o.Start = s.ClockSnapshot.Wall.Add(-s.ClockSnapshot.Trace.Sub(c.epoch))
		c.p.SetOptions(o)
	}
}

func (c *converter) sample(e *trace.Event) {
	t, stack := c.runtime, c.stacks.intern(e.Stack(), sampleDepth)
	if g := c.goroutines[e.Goroutine()]; g != nil && g.group != nil {
		t = &g.group.track
	} else if g != nil && stack.root != "" && !stack.onSystemStack {
		t = &c.groupOf(g, stack).track
	}
	// The CPU time only shapes the graph, which cannot show more than one CPU.
	t.AddSample(c.now, stack.Stack, min(cpuInterval, c.now-t.lastSample))
	t.lastSample = c.now
	c.cpuSamples++
}

func (c *converter) finish() *profile.Profile {
	c.endOpenIntervals()
	c.markers.flush(c.runtime)
	step := c.timeStep()
	for _, g := range c.groupOrder {
		c.finishGroup(g, step)
	}
	c.counters.flush(c.program, c.now)
	c.p.SetTimeRange(0, c.now)
	c.showBusiest()
	if c.cpuSamples == 0 {
		note.Addf(c.p, "CPU samples", "the trace has no CPU samples: they come only while the CPU profiler runs too")
	}
	if c.sharedGroup > 0 {
		note.Addf(c.p, "Tracks", "there are more than %d start functions, so %d goroutines share the track %q", c.options.MaxGroups, c.sharedGroup, otherGroup)
	}
	c.markers.describe()
	return c.p
}

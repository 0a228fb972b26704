package recorder

import (
	"time"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/profile"
)

// A timeline decides what samples each thread gets, and what they weigh.
type timeline struct {
	tasks    *tasks
	store    *store
	events   []*perfevent.Event
	interval time.Duration
	wall     bool

	latest time.Duration // of any sample
}

// track returns that of a thread's samples of an event, which may be nil for the only one.
func (tl *timeline) track(th *thread, event *perfevent.Event) *profile.Thread {
	if len(tl.events) == 0 || len(tl.events) == 1 && tl.events[0].Interval() > 0 {
		event = nil
	}
	return tl.store.current.track(th, event)
}

func (tl *timeline) addSample(th *thread, track *profile.Thread, t time.Duration, s *perfevent.Sample, stack profile.Stack) {
	tl.latest = max(tl.latest, t)
	var cpu time.Duration
	weight := 1.0
	if s.Event.Uneven() {
		weight = float64(s.Period)
	} else if interval := s.Event.Interval(); interval > 0 && tl.keepsTime(s.Event) {
		cpu = th.clock.sample(t, interval)
	}
	track.AddWeightedSample(t, stack, cpu, weight)
}

// keepsTime is true for one event at most, as a thread's CPU time can be spent only once.
func (tl *timeline) keepsTime(event *perfevent.Event) bool {
	for _, e := range tl.events {
		if e.Interval() > 0 {
			return e == event
		}
	}
	return true
}

// waitSamples returns how many samples a wait gets; those of a long one are heavier.
// A thousand idle threads would otherwise make a million samples a second.
func (tl *timeline) waitSamples(th *thread, intervals time.Duration) time.Duration {
	const exact, finest, forEachThread = 64, 10 * time.Millisecond, 200 * time.Microsecond
	resolution := max(finest, forEachThread*time.Duration(len(tl.tasks.processes)+len(th.process.threads)))
	return min(intervals, max(exact, intervals*tl.interval/resolution))
}

// addWait adds a sample for each interval that a thread has been off the CPU.
func (tl *timeline) addWait(th *thread, t time.Duration) {
	c, interval := &th.clock, tl.interval
	if !tl.wall || !tl.store.sampling() || c.state != blocked && c.state != preempted || t <= c.since {
		return
	}
	first := c.since + interval - c.waited
	c.waited, c.since = c.waited+t-c.since, t
	intervals := c.waited / interval
	c.waited %= interval
	if intervals == 0 {
		return
	}
	track := tl.track(th, nil)
	stack, samples := tl.store.current.waitStack(c), tl.waitSamples(th, intervals)
	for i := range samples {
		from, to := i*intervals/samples, (i+1)*intervals/samples
		at := first + from*interval
		track.AddWeightedSample(at, stack, c.spend(at), float64(to-from))
		tl.store.current.count(&c.waitingIn)
	}
}

// catchUp adds the samples of the threads that are still waiting at t.
func (tl *timeline) catchUp(t time.Duration) {
	if tl.wall {
		for th := range tl.tasks.threads() {
			tl.addWait(th, t)
		}
	}
}

// restart keeps the time before t out of later samples.
func (tl *timeline) restart(t time.Duration) {
	for th := range tl.tasks.threads() {
		th.clock.restart(t)
	}
}

// advance moves the window on to t.
func (tl *timeline) advance(t time.Duration) {
	if tl.store.isFull(t) {
		tl.seal(t)
	}
}

// seal starts a new segment at t.
func (tl *timeline) seal(t time.Duration) {
	tl.catchUp(t)
	tl.store.seal(t)
}

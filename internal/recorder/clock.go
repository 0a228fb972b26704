package recorder

import (
	"maps"
	"slices"
	"time"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/profile"
)

// A clock follows one thread on and off the CPU.
type clock struct {
	state activity
	since time.Duration // when the state began, or was last accounted for

	lastSample time.Duration
	cpu        time.Duration // used, and not yet given to a sample
	waited     time.Duration // likewise

	leavingFrom stack // at the coming switch, if we may see it
	waitingIn   stack
}

type activity uint8

const (
	unknown activity = iota
	running
	blocked
	preempted
)

func (c *clock) enter(t time.Duration) { c.state, c.since = running, t }

func (c *clock) leave(t time.Duration, runnable bool) {
	if c.state == running {
		c.cpu += t - c.since
	}
	if c.state, c.since = blocked, t; runnable {
		c.state = preempted
	}
	c.waitingIn, c.leavingFrom = c.leavingFrom, stack{places: c.waitingIn.places[:0]}
}

// sample returns the CPU time for a sample of the running thread. If we missed
// the start of its run, the timer's period is all that we know.
func (c *clock) sample(t, period time.Duration) time.Duration {
	if c.state == running {
		c.cpu += t - c.since
	} else {
		c.cpu += period
	}
	c.enter(t)
	return c.spend(t)
}

// spend returns the CPU time for a sample at t, which cannot be more than has
// passed since the last one. Any excess goes to later ones.
func (c *clock) spend(t time.Duration) time.Duration {
	cpu := max(min(c.cpu, t-c.lastSample), 0)
	c.cpu, c.lastSample = c.cpu-cpu, max(t, c.lastSample)
	return cpu
}

// Switch follows a thread on or off its CPU.
func (b *Builder) Switch(s *perfevent.Switch) {
	// A thread's last switch may come after its exit, and must not bring it back.
	proc := b.processes[s.PID]
	if proc == nil || proc.threads[s.TID] == nil {
		return
	}
	if th, t := proc.threads[s.TID], b.time(s.Time); s.Out {
		th.clock.leave(t, s.Preempted)
	} else {
		b.endWait(th, t)
		th.clock.enter(t)
	}
}

// waitSamples returns how many samples a wait gets; those of a long one are heavier.
// A thousand idle threads would otherwise make a million samples a second.
func (b *Builder) waitSamples(th *thread, intervals time.Duration) time.Duration {
	const exact, finest, forEachThread = 64, 10 * time.Millisecond, 200 * time.Microsecond
	resolution := max(finest, forEachThread*time.Duration(len(b.processes)+len(th.process.threads)))
	return min(intervals, max(exact, intervals*b.options.Profile.Interval/resolution))
}

// endWait adds a sample for each interval that a thread has been off the CPU.
func (b *Builder) endWait(th *thread, t time.Duration) {
	c, interval := &th.clock, b.options.Profile.Interval
	if !b.options.Wall || b.Paused() || c.state != blocked && c.state != preempted || t <= c.since {
		return
	}
	first := c.since + interval - c.waited
	c.waited, c.since = c.waited+t-c.since, t
	intervals := c.waited / interval
	if c.waited %= interval; intervals == 0 {
		return
	}
	track := b.track(th, nil)
	stack, samples := b.current.waitStack(c), b.waitSamples(th, intervals)
	for i := range samples {
		from, to := i*intervals/samples, (i+1)*intervals/samples
		at := first + from*interval
		track.AddWeightedSample(at, stack, c.spend(at), float64(to-from))
		b.current.count(&c.waitingIn)
	}
}

// waitStack never falls back on the thread's last sample: that is where it ran,
// not where it stopped.
func (s *segment) waitStack(c *clock) profile.Stack {
	name, category := "blocked", blockedCategory
	if c.state == preempted {
		name, category = "preempted", preemptedCategory
	}
	if len(c.waitingIn.places) == 0 {
		return s.stacker.ExtendStack(profile.Stack{}, s.label(name, category))
	}
	callers, leaf := s.SplitStack(s.intern(&c.waitingIn))
	return s.stacker.ExtendStack(callers, leaf.WithCategory(s.category(category)))
}

func (b *Builder) endAllWaits(t time.Duration) {
	if !b.options.Wall {
		return
	}
	for _, pid := range slices.Sorted(maps.Keys(b.processes)) {
		threads := b.processes[pid].threads
		for _, tid := range slices.Sorted(maps.Keys(threads)) {
			b.endWait(threads[tid], t)
		}
	}
}

// restartClocks keeps the time before t out of later samples.
func (b *Builder) restartClocks(t time.Duration) {
	for _, proc := range b.processes {
		for _, th := range proc.threads {
			c := &th.clock
			c.since, c.lastSample, c.cpu, c.waited = t, t, 0, 0
		}
	}
}

// doubtClocks is for when records were lost: any thread may have stopped, or may
// now be waiting somewhere else.
func (b *Builder) doubtClocks() {
	for _, proc := range b.processes {
		for _, th := range proc.threads {
			if th.clock.waitingIn, th.clock.leavingFrom = (stack{}), (stack{}); th.clock.state == running {
				th.clock.state = unknown
			}
		}
	}
}

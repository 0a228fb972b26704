package recorder

import (
	"time"

	"github.com/fxprof/fxprof/internal/recorder/code"
)

// A clock follows one thread on and off the CPU.
type clock struct {
	state activity
	since time.Duration // when the state began, or was last accounted for

	lastSample time.Duration
	cpu        time.Duration // used, and not yet given to a sample
	waited     time.Duration // likewise

	leavingFrom code.Stack // at the coming switch, if we may see it
	waitingIn   code.Stack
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
	c.state, c.since = blocked, t
	if runnable {
		c.state = preempted
	}
	c.waitingIn, c.leavingFrom = c.leavingFrom, code.Stack{Places: c.waitingIn.Places[:0]}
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

// restart keeps the time before t out of later samples.
func (c *clock) restart(t time.Duration) { c.since, c.lastSample, c.cpu, c.waited = t, t, 0, 0 }

// doubt is for when records were lost: the thread may have stopped, or may now be
// waiting somewhere else.
func (c *clock) doubt() {
	c.waitingIn, c.leavingFrom = code.Stack{}, code.Stack{}
	if c.state == running {
		c.state = unknown
	}
}

package cli

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/fxprof/fxprof/internal/recorder"
)

const saveSignal, discardSignal = syscall.SIGUSR1, syscall.SIGUSR2

// jprof resumed on SIGPROF too, which the Go runtime never passes on.
func resumes(s os.Signal) bool { return s == syscall.SIGALRM || s == syscall.SIGPOLL }

// A controller steers a recording by signals and by the clock.
type controller struct {
	recordOptions
	recording *recorder.Recording
	target    target
	saver     *saver
	signals   <-chan os.Signal

	delayed, deadline <-chan time.Time // nil while they are not running
}

// control returns when the recording should end.
func (c *controller) control(ctx context.Context) {
	switch {
	case c.paused:
		sayf("paused; the sampler is pid %d: SIGALRM or SIGPOLL starts it, SIGUSR1 %s, and SIGUSR2 discards", os.Getpid(), c.whatSavingDoes())
	case c.delay > 0:
		c.delayed = time.After(c.delay)
	default:
		c.startDeadline()
	}
	if !c.paused && (c.keepGoing || c.Keep != recorder.Window{}) {
		sayf("the sampler is pid %d: SIGUSR1 %s", os.Getpid(), c.whatSavingDoes())
	}
	for {
		select {
		case s := <-c.signals:
			if !c.handle(s) {
				return
			}
		case <-c.delayed:
			c.resume()
		case <-c.target.ended():
			for len(c.signals) > 0 && c.handle(<-c.signals) { // its last words
			}
			return
		case <-c.deadline:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (c *controller) whatSavingDoes() string {
	if c.keepGoing {
		return "saves"
	}
	return "pauses and saves"
}

// handle reports whether to go on.
func (c *controller) handle(s os.Signal) bool {
	switch {
	case s == saveSignal:
		if !c.keepGoing {
			c.recording.Pause()
			c.delayed = nil
			sayf("paused; SIGALRM or SIGPOLL to pid %d resumes", os.Getpid())
		}
		c.saver.add(c.recording.Snapshot())
	case s == discardSignal:
		c.recording.Discard()
		say("discarded what had been sampled")
	case resumes(s) && c.paused && c.delay > 0: // JP_DEFER with JP_FIRST
		c.paused, c.delayed = false, time.After(c.delay)
	case resumes(s):
		c.resume()
	default:
		c.target.interrupt(s.(syscall.Signal))
		return false
	}
	return true
}

func (c *controller) resume() {
	c.delayed = nil
	if section := c.recording.Resume(); section > 0 {
		c.startDeadline()
		sayf("sampling section %d", section)
	}
}

func (c *controller) startDeadline() {
	if c.deadline == nil && c.duration > 0 {
		c.deadline = time.After(c.duration)
	}
}

// passOnSignals is for when the recording has ended. Its result is done at the next one that asks us to end.
func (c *controller) passOnSignals() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for s := range c.signals {
			if s != saveSignal && s != discardSignal && !resumes(s) {
				cancel()
				c.target.interrupt(s.(syscall.Signal))
			}
		}
	}()
	return ctx
}

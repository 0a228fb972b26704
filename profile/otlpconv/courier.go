package otlpconv

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

const firstBackOff, lastBackOff = 500 * time.Millisecond, time.Minute

// A courier is the goroutine that makes a Sender's requests, one at a time.
type courier struct {
	*Sender
	held    []byte        // a request that is not on disk, between two tries
	backOff time.Duration // 0 while all is well
	// hurry is the Sender's closing, until that has cut one wait short.
	hurry chan struct{}
}

func (s *Sender) run(ctx context.Context) {
	defer close(s.done)
	c := &courier{Sender: s, hurry: s.closing}
	for ctx.Err() == nil {
		wasClosing := isClosed(s.closing) // if so, nothing more can be queued
		result, found := c.sendOne(ctx)
		switch {
		case found && result.verdict == tryAgain:
			c.waitToRetry(ctx, result)
		case found:
			c.backOff = 0
		case wasClosing:
			return
		default:
			select {
			case <-s.wake:
			case <-s.closing:
			}
		}
	}
	if c.held != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.lost++
	}
}

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// sendOne tries the next request, and reports whether there was one.
func (c *courier) sendOne(ctx context.Context) (outcome, bool) {
	if c.held == nil && len(c.unsaved) > 0 {
		c.held = <-c.unsaved
	}
	if c.held != nil {
		result := c.endpoint.post(ctx, c.held)
		if result.verdict != tryAgain {
			c.held = nil
			c.conclude(result)
		}
		return result, true
	}
	file, err := c.spool.claim()
	if err != nil {
		return outcome{verdict: tryAgain, problem: err}, true
	} else if file == nil {
		return outcome{}, false
	}
	result := c.endpoint.post(ctx, file.body)
	switch result.verdict {
	case tryAgain:
		err = file.release()
	case refused:
		err, result.problem = file.refused(), fmt.Errorf("%w; what it refuses is kept in %s", result.problem, c.spool.dir)
	default:
		err = file.delivered()
	}
	if err != nil {
		c.report(0, err)
	}
	c.conclude(result)
	return result, true
}

func (c *courier) conclude(result outcome) {
	switch {
	case result.verdict == refused, result.verdict == partlyAccepted:
		c.report(1, result.problem)
	case result.verdict == accepted && result.problem != nil:
		c.report(0, result.problem)
	}
}

// waitToRetry has jitter, so that a fleet does not come back all at once.
func (c *courier) waitToRetry(ctx context.Context, failure outcome) {
	if c.backOff == 0 && ctx.Err() == nil {
		c.report(0, fmt.Errorf("delivery is delayed: %w", failure.problem))
	}
	c.backOff = min(max(2*c.backOff, firstBackOff), lastBackOff)
	wait, hurry := c.backOff/2+rand.N(c.backOff), c.hurry
	if failure.retryAfter > 0 {
		wait, hurry = max(failure.retryAfter, firstBackOff), nil
	}
	select {
	case <-time.After(wait):
	case <-hurry:
		c.backOff, c.hurry = firstBackOff/2, nil
	case <-ctx.Done():
	}
}

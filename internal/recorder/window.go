package recorder

import (
	"slices"
	"time"
)

// A Window bounds what a recording keeps to its newest part. A field of 0 sets no bound.
type Window struct {
	Time time.Duration
	// Bytes counts samples as a plain log would hold them: 16 bytes each, and 8 for each frame.
	Bytes int64
}

// A Window is kept as this many segments, and one more that is filling.
const segmentsPerWindow = 8

func (s *segment) count(stack *stack) { s.bytes += 16 + 8*int64(len(stack.places)) }

// advance moves the window on to t.
func (b *Builder) advance(t time.Duration) {
	const shortest = 10 * time.Millisecond
	w := b.options.Keep
	if (w.Time == 0 || t-b.current.start < max(w.Time/segmentsPerWindow, shortest)) && (w.Bytes == 0 || b.current.bytes <= w.Bytes/segmentsPerWindow) {
		return
	}
	b.seal(t)
	b.trim(t)
}

// trim drops the sealed segments that lie outside a window which ends at t.
func (b *Builder) trim(t time.Duration) {
	w := b.options.Keep
	if w == (Window{}) {
		return
	} else if w.Time > 0 {
		b.history.forget(b.history.back(t, w.Time))
	}
	var bytes int64
	for i, s := range slices.Backward(b.sealed) {
		if bytes += s.bytes; s.end <= b.history.since || w.Bytes > 0 && bytes > w.Bytes && i < len(b.sealed)-1 {
			b.history.forget(s.end)
			b.sealed = slices.Delete(b.sealed, 0, i+1)
			break
		}
	}
	if t-b.swept >= sweepEvery {
		b.swept = t
		b.binaries.sweep()
	}
}

// sweepEvery is long enough that a program which is run again and again is not read each time.
const sweepEvery = 2 * time.Second

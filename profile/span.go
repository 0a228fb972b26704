package profile

import (
	"cmp"
	"math"
	"slices"
	"time"
)

type stackSpan struct {
	start, end time.Duration
	node       uint32
}

// AddSpan records that the thread was in s from start to end. Unlike a marker, a
// span counts in the call tree.
//
// Spans may nest and may come in any order. Each instant counts once, for the
// span that started last, so a span's self time is what its children leave. Of
// two spans with the same start and end, the one with the deeper stack is inside.
//
// Work that runs at the same time needs a thread each, or some of its time is hidden.
//
// A thread that has only spans is weighed in milliseconds. Under [WeightSamples],
// a span weighs as many samples as fit into it.
func (th *Thread) AddSpan(start, end time.Duration, s Stack) {
	const call = "AddSpan"
	p := th.process.profile
	switch {
	case end < start:
		p.misuse(call, "the end %v is before the start %v", end, start)
	case th.weightType == WeightBytes:
		p.misuse(call, "thread %q is weighed in bytes, which a span has none of", th.name)
	default:
		if node := p.stackNode(call, s); start < end {
			th.spans = append(th.spans, stackSpan{start, end, node})
		}
	}
}

// flatSpans returns, in order, each stretch of time in which one span is innermost.
func (th *Thread) flatSpans() (flat []stackSpan) {
	// Outer spans first. A callee's node is always above its caller's.
	slices.SortStableFunc(th.spans, func(a, b stackSpan) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end), cmp.Compare(a.node, b.node))
	})
	var open []stackSpan
	var now time.Duration
	advance := func(until time.Duration) {
		for len(open) > 0 && now < until {
			inner := open[len(open)-1]
			if end := min(inner.end, until); end > now {
				flat, now = append(flat, stackSpan{now, end, inner.node}), end
			}
			if inner.end <= now {
				open = open[:len(open)-1]
			}
		}
		now = until
	}
	for _, s := range th.spans {
		advance(s.start)
		open = append(open, s)
	}
	advance(math.MaxInt64)
	return flat
}

func (th *Thread) appendSpanSamples(rows []sampleRow) []sampleRow {
	unit := time.Millisecond
	if th.WeightType() == WeightSamples {
		unit = th.process.profile.options.Interval
	}
	flat := th.flatSpans()
	for i, s := range flat {
		rows = append(rows, sampleRow{time: s.start, node: s.node, weight: float64(uint64(s.end-s.start)) / float64(unit)})
		// The stack chart draws a sample up to the next, so a gap needs an empty one.
		if i+1 == len(flat) || flat[i+1].start > s.end {
			rows = append(rows, sampleRow{time: s.end})
		}
	}
	return rows
}

// restoreSpans turns samples back into spans if they are just what spans are written
// as, so that a profile which was read is cut and merged like the one that was saved.
func (th *Thread) restoreSpans() {
	var spans []stackSpan
	var last sampleRow
	for r := range th.samples.rows() {
		inSpan := last.weight != 0
		switch isGap := r == (sampleRow{time: r.time}); {
		case r.cpu != 0 || r.weight == 0 && !(isGap && inSpan), len(spans) > 0 && r.time <= last.time:
			return
		case inSpan && (r.time <= last.time || last.weight != float64(uint64(r.time-last.time))/float64(time.Millisecond)):
			return
		case inSpan:
			spans = append(spans, stackSpan{last.time, r.time, last.node})
		}
		last = r
	}
	if last.weight == 0 {
		th.samples, th.spans = sampleColumns{}, spans
	}
}

package traceconv

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/fxprof/fxprof/profile"
)

// slotLength is the resolution of goroutine time, and of merged markers.
const slotLength = 10 * time.Millisecond

// maxRunSamples bounds the samples of a stretch in which nothing changes. Beyond it they get heavier.
const maxRunSamples = 64

type timeKey struct {
	stack    profile.Stack
	state    string
	category profile.Category
}

// A timeSheet sums the time of many goroutines by slot, so that any selection in
// the viewer has the time that was spent in it. A state costs the same however long it is.
type timeSheet struct {
	rows  map[timeKey]map[int64]*slot
	order []timeKey
}

type slot struct {
	change  int           // in how many goroutines count for the whole of this slot and later ones
	partial time.Duration // corrects that for this one
}

func (ts *timeSheet) add(key timeKey, start, end time.Duration) {
	slots := ts.rows[key]
	if slots == nil {
		if ts.rows == nil {
			ts.rows = map[timeKey]map[int64]*slot{}
		}
		slots = map[int64]*slot{}
		ts.rows[key], ts.order = slots, append(ts.order, key)
	}
	edge := func(t time.Duration, change int) {
		s := slots[int64(t/slotLength)]
		if s == nil {
			s = new(slot)
			slots[int64(t/slotLength)] = s
		}
		s.change, s.partial = s.change+change, s.partial-time.Duration(change)*(t%slotLength)
	}
	edge(start, 1)
	edge(end, -1)
}

func (ts *timeSheet) write(th *profile.Thread, stackOf func(timeKey) profile.Stack) {
	type sample struct {
		slot  int64
		stack profile.Stack
		time  time.Duration
	}
	var samples []sample
	for _, key := range ts.order {
		stack, slots := stackOf(key), ts.rows[key]
		var active time.Duration // goroutines
		var next int64
		for _, n := range slices.Sorted(maps.Keys(slots)) {
			for i, count := int64(0), min(n-next, maxRunSamples); active > 0 && i < count; i++ {
				from, to := i*(n-next)/count, (i+1)*(n-next)/count
				samples = append(samples, sample{next + from, stack, active * time.Duration(to-from) * slotLength})
			}
			active, next = active+time.Duration(slots[n].change), n+1
			if spent := active*slotLength + slots[n].partial; spent > 0 {
				samples = append(samples, sample{n, stack, spent})
			}
		}
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.slot, b.slot) })
	for _, s := range samples {
		th.AddWeightedSample(time.Duration(s.slot)*slotLength, s.stack, 0, float64(s.time)/float64(time.Millisecond))
	}
	*ts = timeSheet{}
}

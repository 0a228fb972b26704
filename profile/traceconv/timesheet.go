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

// slotsInUse returns how many samples write would add at most, with a step of 1.
func (ts *timeSheet) slotsInUse() (total float64) {
	for _, slots := range ts.rows {
		active, last := 0, int64(0)
		for _, n := range slices.Sorted(maps.Keys(slots)) {
			if active > 0 {
				total += float64(n - last)
			}
			active, last = active+slots[n].change, n
		}
	}
	return total
}

// write gives a stretch in which nothing changes one sample for each step of slots.
func (ts *timeSheet) write(th *profile.Thread, step int64, stackOf func(timeKey) profile.Stack) {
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
			for ; active > 0 && next < n; next += step {
				samples = append(samples, sample{next, stack, active * time.Duration(min(step, n-next)) * slotLength})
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

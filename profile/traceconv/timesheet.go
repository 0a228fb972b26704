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
	stack profile.Stack
	look  *look
}

// A timeSheet sums the time of many goroutines by slot, so that any selection in
// the viewer has the time that was spent in it. A state costs the same however long it is.
type timeSheet struct {
	rows   map[timeKey]*row
	order  []*row
	recent [8]*row // a cache, as a group goes round a few states
	oldest int     // in recent
}

// A row is the time in one state at one place.
type row struct {
	key   timeKey
	slots map[int64]*slot
	last  *slot // that was used
}

type slot struct {
	number  int64
	change  int           // in how many goroutines count for the whole of this slot and later ones
	partial time.Duration // corrects that for this one
}

func (ts *timeSheet) add(key timeKey, start, end time.Duration) {
	r := ts.row(key)
	r.addEdge(start, +1)
	r.addEdge(end, -1)
}

func (ts *timeSheet) row(key timeKey) *row {
	for _, r := range &ts.recent {
		if r != nil && r.key == key {
			return r
		}
	}
	r := ts.rows[key]
	if r == nil {
		if ts.rows == nil {
			ts.rows = map[timeKey]*row{}
		}
		r = &row{key: key, slots: map[int64]*slot{}}
		ts.rows[key], ts.order = r, append(ts.order, r)
	}
	ts.recent[ts.oldest], ts.oldest = r, (ts.oldest+1)%len(ts.recent)
	return r
}

func (r *row) addEdge(t time.Duration, change int) {
	if number := int64(t / slotLength); r.last == nil || r.last.number != number {
		r.last = r.slots[number]
		if r.last == nil {
			r.last = &slot{number: number}
			r.slots[number] = r.last
		}
	}
	r.last.change += change
	r.last.partial -= time.Duration(change) * (t % slotLength)
}

// slotsInUse returns how many samples write would add at most, with a step of 1.
func (ts *timeSheet) slotsInUse() (total float64) {
	for _, r := range ts.order {
		slots, active, last := r.slots, 0, int64(0)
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
func (ts *timeSheet) write(th *profile.Thread, step int64, end time.Duration, stackOf func(timeKey) profile.Stack) {
	type sample struct {
		slot  int64
		stack profile.Stack
		time  time.Duration
	}
	var samples []sample
	for _, r := range ts.order {
		stack, slots := stackOf(r.key), r.slots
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
	for i, s := range samples {
		th.AddWeightedSample(time.Duration(s.slot)*slotLength, s.stack, 0, float64(s.time)/float64(time.Millisecond))
		if i+1 == len(samples) || samples[i+1].slot > s.slot+step {
			th.AddGap(min(time.Duration(s.slot+step)*slotLength, end))
		}
	}
	*ts = timeSheet{}
}

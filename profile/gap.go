package profile

import (
	"iter"
	"math"
	"slices"
	"time"
)

// AddGap records that the thread was not sampled from t until its next sample.
// The viewer draws a sample up to the next one, so without a gap the last function
// before a sleep seems to last for all of it. A gap is not a sample, and changes no
// count or total. Gaps may come in any order.
func (th *Thread) AddGap(t time.Duration) { th.mustExist().gaps = append(th.gaps, t) }

// Gaps yields, by time, when the thread's gaps start, those of [Profile.Pauses] too.
// It leaves out those that end no sample, and those after spans.
func (th *Thread) Gaps() iter.Seq[time.Duration] {
	th.mustExist()
	return func(yield func(time.Duration) bool) {
		for r := range th.rowsWithGaps(th.process.profile.pauseStarts()) {
			if r.kind == gapRow && !yield(r.time) {
				return
			}
		}
	}
}

// rowsWithGaps is orderedRows with the thread's gaps, and one for each of the sorted pauses.
func (th *Thread) rowsWithGaps(pauses []time.Duration) iter.Seq[sampleRow] {
	extent := th.sampledExtent()
	first, _ := slices.BinarySearch(pauses, extent.start)
	last, _ := slices.BinarySearch(pauses, shifted(extent.end, 1))
	gaps := slices.Concat(th.gaps, pauses[first:min(last+1, len(pauses))])
	slices.Sort(gaps)
	return withGaps(th.orderedRows(), gaps)
}

// withGaps merges sorted gaps into sorted rows. It keeps a gap only if that cuts a sample short.
func withGaps(rows iter.Seq[sampleRow], gaps []time.Duration) iter.Seq[sampleRow] {
	return func(yield func(sampleRow) bool) {
		gaps := gaps
		drawing := false                        // whether the last row is a sample
		drawnTo := time.Duration(math.MinInt64) // how far the rows are known to be true
		gapsBefore := func(t time.Duration) bool {
			for ; len(gaps) > 0 && gaps[0] < t; gaps = gaps[1:] {
				if drawing && gaps[0] > drawnTo {
					drawing = false
					if !yield(sampleRow{time: gaps[0], kind: gapRow}) {
						return false
					}
				}
			}
			return true
		}
		for r := range rows {
			if !gapsBefore(r.time) || !yield(r) {
				return
			}
			drawing, drawnTo = r.kind == plainRow, max(drawnTo, r.time+r.length)
		}
		gapsBefore(math.MaxInt64)
	}
}

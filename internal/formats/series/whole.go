package series

import (
	"iter"
	"maps"
	"math"

	"github.com/fxprof/fxprof/profile"
)

// Round returns the nearest value that a file can hold.
func Round(v float64) int64 {
	const largest = 1<<63 - 1<<10 // of the float64s that fit
	return int64(min(max(math.Round(v), math.MinInt64), largest))
}

// A Row is the points of a series that a format may add up.
type Row struct {
	Stack  profile.Stack
	Labels profile.LabelSet
}

// A rounder makes the values of one sample type whole. Rounding each by itself would lose
// all of the many stacks that weigh under a half, as they do after a merge of different rates.
type rounder struct {
	carried int64 // from the last row to the next
}

// whole returns the points with whole values. The sum of a row is off by less than 1, and
// that of all the points that r has had by a half at most.
func (r *rounder) whole(points iter.Seq[Point]) iter.Seq[Point] {
	var rows []Row
	parts := map[Row]int64{}
	for point := range points {
		_, fraction := split(point.Value)
		if fraction == 0 {
			continue
		}
		if parts[point.Row] == 0 {
			rows = append(rows, point.Row)
		}
		parts[point.Row] += fraction
	}
	if len(rows) == 0 {
		return points
	}
	inherited := make(map[Row]int64, len(rows))
	for _, row := range rows {
		inherited[row] = partsOfOne/2 + r.carried
		r.carried = (inherited[row]+parts[row])%partsOfOne - partsOfOne/2
	}
	return func(yield func(Point) bool) {
		saved := maps.Clone(inherited)
		for point := range points {
			floor, fraction := split(point.Value)
			fraction += saved[point.Row]
			point.Value, saved[point.Row] = floor+float64(fraction/partsOfOne), fraction%partsOfOne
			if !yield(point) {
				return
			}
		}
	}
}

// partsOfOne makes fractions integers, so that they add up to the same in any order.
const partsOfOne = 1 << 20

// split returns the integer at or below v, and the rest in partsOfOne.
func split(v float64) (floor float64, fraction int64) {
	floor = math.Floor(v + 0.5/partsOfOne)
	if v <= floor {
		return floor, 0
	}
	return floor, int64(math.Round((v - floor) * partsOfOne))
}

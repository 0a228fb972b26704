package report

import (
	"fmt"
	"math"
	"strconv"
)

// Regressions describes the whole and each function whose total has grown by more than
// a percentage of its base, and by more than noise. It needs a report from Compare.
func (r *Report) Regressions(percent float64) (found []string) {
	for _, part := range r.Parts {
		check := func(name string, base, now float64) {
			growth := rounded(now - base)
			if growth <= rounded(math.Abs(base)*percent/100) {
				return
			}
			by := "is new"
			if base != 0 {
				by = fmt.Sprintf("grew by %.1f%%", 100*growth/math.Abs(base))
			}
			found = append(found, fmt.Sprintf("%s %s, from %s to %s %s", name, by, briefly(base), briefly(now), describeType(part.SampleType)))
		}
		if part.Diff.StandsOut {
			check("the whole", part.Diff.BaseTotal, part.Total)
		}
		for _, c := range part.Diff.Grew {
			if c.totalStandsOut {
				check(Label(c.Name, c.Module), c.BaseTotal, c.Total)
			}
		}
	}
	return found
}

// briefly prints a count with one decimal at most, unless it is small.
func briefly(count float64) string {
	if math.Abs(count) >= 10 {
		count = math.Round(10*count) / 10
	}
	return strconv.FormatFloat(rounded(count), 'f', -1, 64)
}

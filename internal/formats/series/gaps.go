package series

import (
	"time"

	"github.com/fxprof/fxprof/profile"
)

// AddGaps is for a thread whose format does not say when it was idle. Each sample ends after
// an interval, or after its weight if that is a time, unless the next comes about then.
func AddGaps(th *profile.Thread, interval time.Duration) {
	var gaps []time.Duration
	var end, length time.Duration // of the sample before
	weighsTime := th.WeightType() == profile.WeightMilliseconds
	for s := range th.Samples() {
		// The kernel's tick makes the samples of a busy thread come unevenly.
		if length > 0 && s.Time > end+length/2 {
			gaps = append(gaps, end)
		}
		length = interval
		if weighsTime && s.Weight > 0 {
			length = max(time.Duration(min(s.Weight*float64(time.Millisecond), float64(24*time.Hour))), 1)
		}
		end = s.Time + length
	}
	if length > 0 {
		gaps = append(gaps, end)
	}
	for _, t := range gaps {
		th.AddGap(t)
	}
}

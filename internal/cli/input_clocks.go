package cli

import (
	"time"

	"github.com/fxprof/fxprof/profile"
)

// clocks puts inputs that have a date and those that have none on one timeline. The latter
// count from a machine's boot, so as they are, they would lie hours or months from the former.
type clocks struct {
	undatedStart time.Time // the same for all, so that they still line up with each other
}

// align comes before next is merged. If only one of the two has a date, it gives the other one.
func (c *clocks) align(merged, next *profile.Profile) {
	dated, undated := merged, next
	if dated.Options().Start.IsZero() {
		dated, undated = undated, dated
	}
	known, o := dated.Options(), undated.Options()
	if known.NoTimeAxis || o.NoTimeAxis || known.Start.IsZero() || !o.Start.IsZero() {
		return
	}
	if c.undatedStart.IsZero() {
		first, _ := dated.TimeRange()
		own, _ := undated.TimeRange()
		c.undatedStart = known.Start.Add(first - own)
		merged.AddNote(profile.Note{Topic: "Clocks", Text: "some inputs do not say when they were recorded, so they are drawn as if they had started with the others"})
	}
	o.Start = c.undatedStart
	undated.SetOptions(o)
}

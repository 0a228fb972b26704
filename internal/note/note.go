// Package note keeps, in a profile's information panel, what its reader should
// know about how it was converted.
package note

import (
	"fmt"

	"github.com/fxprof/fxprof/profile"
)

const (
	section  = "Conversion"
	timeAxis = "Time axis"
)

// Addf adds a note: a sentence that stands on its own.
func Addf(p *profile.Profile, topic, format string, args ...any) {
	p.AddInfo(profile.Info{Section: section, Label: topic, Value: profile.Text(fmt.Sprintf(format, args...))})
}

// All returns the notes. The one of NoTimeAxis is only for those who get a timeline.
func All(p *profile.Profile, withTimeline bool) (texts []string) {
	for info := range p.Infos() {
		if info.Section == section && (withTimeline || info.Label != timeAxis) {
			texts = append(texts, info.Value.String())
		}
	}
	return texts
}

// NoTimeAxis says, in the title too, that the times of the samples are made up.
func NoTimeAxis(p *profile.Profile) {
	o := p.Options()
	o.Product += " (no time axis)"
	p.SetOptions(o)
	Addf(p, timeAxis, "there are no times in %s, so the timeline means nothing: use the call tree and the flame graph", o.ImportedFrom)
}

// HasTimeAxis is false after NoTimeAxis.
func HasTimeAxis(p *profile.Profile) bool { return len(All(p, true)) == len(All(p, false)) }

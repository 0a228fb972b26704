// Package section writes and finds the markers that say when a recording was
// sampling and when it was paused.
package section

import (
	"time"

	"github.com/fxprof/fxprof/profile"
)

// A Section is the time from a start or a resumption to the next pause.
type Section struct {
	Number     int // from 1
	Start, End time.Duration
}

var (
	sectionSchema = profile.MarkerSchema{
		Name: "RecordingSection", Description: "Samples were being taken.",
		Fields:     []profile.Field{{Key: "number", Label: "Number", Format: profile.FormatInteger}},
		ChartLabel: "Section {marker.data.number}", TableLabel: "Section {marker.data.number}",
	}
	pauseSchema = profile.MarkerSchema{
		Name: "RecordingPause", Description: "No samples were taken, on any thread.",
		Display: []profile.MarkerLocation{profile.InMarkerChart, profile.InMarkerTable, profile.InTimeline},
	}
)

// Mark shows the sections and the pauses around them, from start to end.
// A recording that was never paused gets no markers.
func Mark(p *profile.Profile, th *profile.Thread, sections []Section, start, end time.Duration) {
	if len(sections) == 1 && sections[0].Number == 1 && sections[0].Start <= start && sections[0].End >= end {
		return
	}
	pauseUntil := func(t time.Duration) {
		if start < t {
			th.AddMarker(profile.Marker{Name: "Paused", Timing: profile.Interval(start, t), Type: p.InternMarkerType(pauseSchema)})
		}
	}
	for _, s := range sections {
		pauseUntil(s.Start)
		from := max(s.Start, start)
		start = max(min(s.End, end), from)
		th.AddMarker(profile.Marker{Name: "Section", Timing: profile.Interval(from, start), Type: p.InternMarkerType(sectionSchema)}, profile.Number(s.Number))
	}
	pauseUntil(end)
}

// Find returns the sections of a profile. One without markers is a single section.
func Find(p *profile.Profile) (sections []Section) {
	for markerType, schema := range p.MarkerTypes() {
		if schema.Name != sectionSchema.Name || len(schema.Fields) == 0 {
			continue
		}
		for th := range p.Threads() {
			for m, values := range th.Markers() {
				if m.Type == markerType {
					number, _ := values[0].Number()
					sections = append(sections, Section{int(number), m.Timing.Start, m.Timing.End})
				}
			}
		}
	}
	if sections == nil {
		start, end := p.TimeRange()
		return []Section{{1, start, end}}
	}
	return sections
}

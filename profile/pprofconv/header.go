package pprofconv

import (
	"fmt"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/internal/note"
	"github.com/fxprof/fxprof/profile"
)

// What the model has no place for goes into the information panel, where people
// can read it and Write finds it again.
const (
	headerSection = "pprof"
	periodLabel   = "Period"
	periodText    = "%d %q of %q"
	durationLabel = "Duration"
	commentLabel  = "Comment"
	splitLabel    = "Tracks by label"
)

func saveHeader(p *profile.Profile, src *pprof.Profile, splitBy string) {
	add := func(label string, format profile.Format, v profile.Value) {
		p.AddInfo(profile.Info{Section: headerSection, Label: label, Format: format, Value: v})
	}
	if t := src.PeriodType; t != nil && (t.Type != "" || t.Unit != "") {
		add(periodLabel, "", profile.Text(fmt.Sprintf(periodText, src.Period, t.Unit, t.Type)))
	}
	if src.DurationNanos > 0 {
		add(durationLabel, profile.FormatDuration, profile.Duration(time.Duration(src.DurationNanos)))
	}
	for _, comment := range src.Comments {
		add(commentLabel, "", profile.Text(comment))
	}
	if splitBy != "" {
		add(splitLabel, "", profile.Text(splitBy))
	}
}

func restoreHeader(out *pprof.Profile, p *profile.Profile) (splitBy string) {
	o := p.Options()
	if !o.Start.IsZero() {
		out.TimeNanos = o.Start.UnixNano()
	}
	if start, end := p.TimeRange(); note.HasTimeAxis(p) {
		out.PeriodType, out.Period = &pprof.ValueType{Type: cpu.Type, Unit: measure.Time.Unit}, int64(o.Interval)
		if out.DurationNanos = int64(end - start); out.TimeNanos != 0 {
			out.TimeNanos += int64(start)
		}
	}
	for info := range p.Infos() {
		if info.Section != headerSection {
			continue
		}
		switch info.Label {
		case periodLabel:
			out.PeriodType = new(pprof.ValueType)
			fmt.Sscanf(info.Value.String(), periodText, &out.Period, &out.PeriodType.Unit, &out.PeriodType.Type)
		case durationLabel:
			d, _ := info.Value.Duration()
			out.DurationNanos = int64(d)
		case commentLabel:
			out.Comments = append(out.Comments, info.Value.String())
		case splitLabel:
			splitBy = info.Value.String()
		}
	}
	return splitBy
}

package convert

import (
	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/profile"
)

// keepSampleType keeps the tracks of one sample type.
func keepSampleType(p *profile.Profile, name string) (*profile.Profile, error) {
	if name == "" || name == measure.All {
		return p, nil
	}
	var measures []measure.Measure
	for _, g := range measure.Groups(p) {
		measures = append(measures, g.Measure)
	}
	i, err := measure.Choose(measures, name)
	if err != nil {
		return nil, err
	}
	return p.Cut(profile.Selection{Thread: func(th *profile.Thread) bool { return measure.Of(th) == measures[i] }}), nil
}

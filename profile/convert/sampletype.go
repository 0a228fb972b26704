package convert

import "github.com/fxprof/fxprof/profile"

// keepSampleType keeps the tracks of one sample type.
func keepSampleType(p *profile.Profile, name string) (*profile.Profile, error) {
	if name == "" || name == "all" {
		return p, nil
	}
	types := p.SampleTypes()
	i, err := profile.ChooseSampleType(types, name)
	if err != nil {
		return nil, err
	}
	kept := p.Cut(profile.Selection{Thread: func(th *profile.Thread) bool { return th.SampleType() == types[i] }})
	kept.SetMainSampleType(types[i])
	return kept, nil
}

package series

import (
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

func TestATypeWithoutSamplesIsNotTheFirst(t *testing.T) {
	p := profile.New(profile.Options{})
	p.SetMainSampleType(CPU)
	th := p.AddProcess("app", 1, 0).AddThread("main", 1, 0)
	th.SetSampleType(Allocated)
	th.AddWeightedSample(0, profile.Stack{}, 0, 64)
	types, _ := Of(p)
	testenv.Equal(t, "first", types[0], Allocated)
}

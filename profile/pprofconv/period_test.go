package pprofconv_test

import (
	"bytes"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/pprofconv"
)

func TestACountDoesNotBorrowThePeriodOfAnother(t *testing.T) {
	first, second := profile.SampleType{Name: "wall", Unit: "samples"}, profile.SampleType{Name: "cpu-clock", Unit: "samples"}
	known := profile.Period{Amount: 250_000, Type: profile.SampleType{Name: "cpu", Unit: "nanoseconds"}}
	for _, periods := range [][2]profile.Period{{known, {Amount: 7, Type: known.Type}}, {{}, known}} {
		p := profile.New(profile.Options{})
		for i, sampleType := range []profile.SampleType{first, second} {
			th := p.AddProcess("app", i, 0).AddThread("main", i, 0)
			th.SetSampleType(sampleType)
			th.AddSample(0, profile.Stack{}, 0)
			p.SetPeriod(sampleType, periods[i])
		}
		var file bytes.Buffer
		testenv.Must(t, pprofconv.Write(&file, p))
		back, err := pprofconv.Read(&file, pprofconv.Options{SampleType: "all"})
		testenv.Must(t, err)
		testenv.Equal(t, "periods", [2]profile.Period{back.Period(first), back.Period(second)}, [2]profile.Period{periods[0], {}})
	}
}

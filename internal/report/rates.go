package report

import (
	"fmt"
	"time"

	"github.com/fxprof/fxprof/profile"
)

// A quantity is what a weight of 1 stands for.
type quantity struct {
	profile.SampleType
	amount float64
}

// quantity has time in nanoseconds. It is false for samples that were taken at an unknown rate.
func (s *summed) quantity() (quantity, bool) {
	q := quantity{s.SampleType, s.PerWeight()}
	if s.CountsSamples() {
		q = quantity{s.period.Type, float64(s.period.Amount)}
	}
	if q.WeightType() == profile.WeightMilliseconds {
		q.amount *= float64(time.Millisecond) / q.PerWeight()
		q.Unit = "nanoseconds"
	}
	return q, q.amount > 0
}

// conversion returns the factor that turns the weights of from into those of to.
// It is false if they measure different things.
func conversion(from, to *summed) (float64, bool) {
	have, haveKnown := from.quantity()
	want, wantKnown := to.quantity()
	if !haveKnown || !wantKnown {
		return 1, from.SampleType == to.SampleType
	}
	return have.amount / want.amount, have.SampleType == want.SampleType
}

// describe says what is counted, as in "samples of 1ms of cpu".
func (s *summed) describe() string {
	q, known := s.quantity()
	switch {
	case !s.CountsSamples():
		return describeType(s.SampleType)
	case !known:
		return s.Name + " at an unknown rate"
	case q.WeightType() == profile.WeightMilliseconds:
		return fmt.Sprintf("%s of %v of %s", s.Name, time.Duration(q.amount), q.Name)
	}
	return fmt.Sprintf("%s of %.0f %s", s.Name, q.amount, describeType(q.SampleType))
}

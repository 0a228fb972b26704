package profile

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/fxprof/fxprof/internal/processed"
)

// A Sample is one observation of a thread.
type Sample struct {
	Time   time.Duration
	Stack  Stack
	CPU    time.Duration // used since the thread's previous sample
	Weight float64       // in the thread's WeightType
}

// A WeightType is the unit of a thread's sample weights, which the call tree adds up.
type WeightType string

// The units of weights.
const (
	WeightSamples      WeightType = "samples"
	WeightMilliseconds WeightType = "tracing-ms"
	WeightBytes        WeightType = "bytes"
)

// AddSample adds a sample of weight 1 at time t. The zero Stack is "no stack".
// cpu is the CPU time used since the thread's previous sample; pass 0 for all of
// a thread's samples if you do not know it. Samples may come in any order.
func (th *Thread) AddSample(t time.Duration, s Stack, cpu time.Duration) {
	th.addSample("AddSample", t, s, cpu, 1)
}

// AddWeightedSample is [Thread.AddSample] with a weight in the thread's
// [WeightType]. It may be a fraction, or negative in a comparison of two profiles.
func (th *Thread) AddWeightedSample(t time.Duration, s Stack, cpu time.Duration, weight float64) {
	const call = "AddWeightedSample"
	if !finite(weight) {
		th.process.profile.misuse(call, "the weight %v is not finite", weight)
		weight = 0
	}
	th.addSample(call, t, s, cpu, weight)
}

// AddIdleSample adds a sample of weight 1 that used no CPU and has the stack of
// the sample added last. It saves walking the stack of a thread that has not run.
func (th *Thread) AddIdleSample(t time.Duration) {
	th.samples.add(t, th.samples.lastNode, 0, 1)
}

func (th *Thread) addSample(call string, t time.Duration, s Stack, cpu time.Duration, weight float64) {
	p := th.process.profile
	if cpu < 0 {
		p.misuse(call, "the CPU time %v is negative", cpu)
		cpu = 0
	}
	th.samples.add(t, p.stackNode(call, s), cpu, weight)
}

// WeightType returns the unit of the thread's weights.
func (th *Thread) WeightType() WeightType {
	if len(th.spans) > 0 && th.samples.count == 0 {
		return cmp.Or(th.weightType, WeightMilliseconds)
	}
	return cmp.Or(th.weightType, WeightSamples)
}

// SetWeightType sets the unit of all the thread's weights, past and future.
// Unless set, it is [WeightMilliseconds] for a thread that has only spans, and
// otherwise [WeightSamples].
func (th *Thread) SetWeightType(w WeightType) {
	const call = "SetWeightType"
	switch {
	case !slices.Contains(processed.WeightTypes, string(w)):
		th.process.profile.misuse(call, "%q is not one of %v", w, processed.WeightTypes)
	case w == WeightBytes && len(th.spans) > 0:
		th.process.profile.misuse(call, "thread %q has spans, which cannot be weighed in bytes", th.name)
	default:
		th.weightType = w
	}
}

// Samples yields the thread's samples by time, and those of one time in the
// order in which they were added. Spans appear as weighted samples, with one of
// weight 0 and no stack wherever a gap starts.
func (th *Thread) Samples() iter.Seq[Sample] {
	return func(yield func(Sample) bool) {
		for r := range th.orderedSamples().rows() {
			if !yield(Sample{r.time, th.process.profile.stack(r.node), r.cpu, r.weight}) {
				return
			}
		}
	}
}

// SampleCount returns how many samples and spans the thread has been given.
func (th *Thread) SampleCount() int { return th.samples.count + len(th.spans) }

// orderedSamples returns the samples as they are written. Only a thread that has
// spans or came out of order needs a copy.
func (th *Thread) orderedSamples() *sampleColumns {
	if !th.samples.unordered && len(th.spans) == 0 {
		return &th.samples
	}
	rows := slices.AppendSeq(make([]sampleRow, 0, th.samples.count), th.samples.rows())
	rows = th.appendSpanSamples(rows)
	slices.SortStableFunc(rows, func(a, b sampleRow) int { return cmp.Compare(a.time, b.time) })
	ordered := new(sampleColumns)
	for _, r := range rows {
		ordered.add(r.time, r.node, r.cpu, r.weight)
	}
	return ordered
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

package profile_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/pprofconv"
)

// A naive profile is a list of amounts, and of levels. Counts of samples are held as the
// time that they stand for, which no change of the interval may alter.
type naive struct {
	amounts []amount
	levels  map[time.Duration]float64
	untimed bool
}

type amount struct {
	key        string        // the type, the stack and the labels
	start, end time.Duration // equal, unless it is a span
	value      float64
}

var (
	plainSamples = profile.DefaultSampleType(profile.WeightSamples)
	naiveTypes   = []profile.SampleType{plainSamples, {Name: "delay", Unit: "nanoseconds"}, {Name: "alloc_space", Unit: "bytes"}, {Name: "alloc_objects", Unit: "count"}}
)

func amountKey(p *profile.Profile, t profile.SampleType, s profile.Stack, labels profile.LabelSet) string {
	return fmt.Sprint(t, profiletest.Folded(p, s), slices.Collect(p.Labels(labels)))
}

// perWeight converts a weight into what a naive profile holds.
func perWeight(p *profile.Profile, t profile.SampleType) float64 {
	if t == plainSamples {
		return float64(p.Period(t).Amount) / 1e6
	}
	return 1
}

// randomPiece covers the second that has the number piece.
func randomPiece(r *rand.Rand, piece int, interval time.Duration) (*profile.Profile, naive) {
	origin := time.Duration(piece) * time.Second
	f := fixtureWith(profile.Options{Start: time.Unix(1000, 0).Add(origin), Interval: interval})
	model := naive{levels: map[time.Duration]float64{}}
	heap := f.proc.AddCounter(profile.MemoryCounter("heap"))
	for range 3 {
		at, level := time.Duration(r.IntN(1000))*ms, float64(r.IntN(100))
		heap.AddLevel(at, level)
		model.levels[origin+at] = level
	}
	for range 1 + r.IntN(6) {
		kind := naiveTypes[r.IntN(len(naiveTypes))]
		th := f.proc.AddThread("worker", 11+r.IntN(2), 0)
		th.SetSampleType(kind)
		for at := time.Duration(r.IntN(10)) * 10 * ms; at < 900*ms; at += time.Duration(10+r.IntN(30)) * 10 * ms {
			stack := f.stack([]string{"a", "a;b", "a;c", "d;b"}[r.IntN(4)])
			labels := f.InternLabels([]profile.Label{{Key: "route", Text: fmt.Sprint("/", r.IntN(2))}, {Key: "size", Number: 8, Unit: "bytes"}}[:r.IntN(3)]...)
			a := amount{key: amountKey(f.Profile, kind, stack, labels), start: origin + at, end: origin + at}
			if (kind == plainSamples || kind.Unit == "nanoseconds") && r.IntN(2) == 0 {
				length := time.Duration(1+r.IntN(9)) * 10 * ms
				th.AddLabeledSpan(at, at+length, stack, labels)
				a.end, a.value = a.start+length, float64(length/ms)
			} else {
				weight := float64(10 + 10*r.IntN(3))
				th.AddLabeledSample(at, stack, 0, weight, labels)
				th.AddGap(at + interval)
				a.value = weight * perWeight(f.Profile, kind)
			}
			model.amounts = append(model.amounts, a)
		}
	}
	return f.Profile, model
}

func (n *naive) cut(start, end time.Duration) {
	var kept []amount
	for _, a := range n.amounts {
		if a.start < a.end {
			a.start, a.end = max(a.start, start), min(a.end, end)
			a.value = float64((a.end - a.start) / ms)
		}
		if start <= a.start && a.start < end && a.value > 0 {
			kept = append(kept, a)
		}
	}
	n.amounts = kept
	if before := slices.DeleteFunc(slices.Sorted(maps.Keys(n.levels)), func(t time.Duration) bool { return t > start }); len(before) > 0 {
		n.levels[start] = n.levels[before[len(before)-1]]
	}
	maps.DeleteFunc(n.levels, func(t time.Duration, _ float64) bool { return t < start || t >= end })
}

func (n *naive) check(p *profile.Profile) error {
	want, got, levels := map[string]float64{}, map[string]float64{}, map[time.Duration]float64{}
	for _, a := range n.amounts {
		want[a.key] += a.value
	}
	for th := range p.Threads() {
		for s := range th.Samples() {
			// pprof gets CPU time as a type of its own.
			if s.Weight != 0 && slices.Contains(naiveTypes, th.SampleType()) {
				got[amountKey(p, th.SampleType(), s.Stack, s.Labels)] += s.Weight * perWeight(p, th.SampleType())
			}
		}
	}
	if !maps.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
		maps.DeleteFunc(want, func(key string, value float64) bool { return got[key] == value })
		maps.DeleteFunc(got, func(key string, _ float64) bool { return want[key] == 0 })
		return fmt.Errorf("totals that differ:\n got %v\nwant %v", got, want)
	}
	for proc := range p.Processes() {
		for c := range proc.Counters() {
			maps.Insert(levels, c.Levels())
		}
	}
	if !maps.Equal(levels, n.levels) {
		return fmt.Errorf("levels:\n got %v\nwant %v", levels, n.levels)
	}
	return p.Err()
}

func TestOperationsAgreeWithANaiveModel(t *testing.T) {
	t.Parallel()
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 2))
		// Each interval divides the weights and the times of spans and cuts, as pprof has only whole numbers.
		p, model := randomPiece(r, 0, ms)
		var done []string
		for _, piece := range r.Perm(8) {
			step := []string{"JSON", "JSLB", "Arrange", "Merge", "Merge", "Merge", "Cut", "pprof"}[r.IntN(8)]
			switch step {
			case "JSON":
				p = saved(t, p)
			case "JSLB":
				p = mustRead(t, asJSLB(t, p))
			case "Arrange":
				p.Arrange(profile.ArrangeOptions{})
			case "Merge":
				other, more := randomPiece(r, 1+piece, []time.Duration{ms, 2 * ms, 10 * ms}[r.IntN(3)])
				if model.untimed {
					other, more.levels = throughPprof(t, other), nil
				}
				p.Merge(other)
				model.amounts = append(model.amounts, more.amounts...)
				maps.Copy(model.levels, more.levels)
			case "Cut":
				selection := profile.Selection{}
				if !model.untimed {
					selection = profile.Selection{Start: time.Duration(r.IntN(90)) * 10 * ms, End: time.Duration(90+r.IntN(800)) * 10 * ms}
					model.cut(selection.Start, selection.End)
				}
				p = p.Cut(selection)
			case "pprof":
				p, model.untimed = throughPprof(t, p), true
				clear(model.levels)
			}
			done = append(done, step)
			if err := model.check(p); err != nil {
				t.Fatalf("seed %d, after %v: %v", seed, done, err)
			}
		}
	}
}

func throughPprof(t *testing.T, p *profile.Profile) *profile.Profile {
	var file bytes.Buffer
	testenv.Must(t, pprofconv.Write(&file, p))
	back, err := pprofconv.Read(&file, pprofconv.Options{SampleType: "all"})
	testenv.Must(t, err)
	return back
}

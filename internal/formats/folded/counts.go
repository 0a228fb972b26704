package folded

import (
	"slices"
	"time"

	"github.com/fxprof/fxprof/profile"
)

// The sample types of lines with two counts, as difffolded.pl and inferno write them.
var (
	before = profile.SampleType{Name: "before", Unit: "count"}
	after  = profile.SampleType{Name: "after", Unit: "count"}
)

func (in *reader) allAreDoubles() bool { return in.doubles == len(in.entries) }

// counts returns how many each line has, and whether that is doubtful. In
// "main;worker 1 30" the 1 may be a count or the end of a name.
func (in *reader) counts() (n int, isDoubtful bool) {
	isAlsoCaller := func(e entry) bool {
		_, ok := in.frames[e.leaf] // which has only the callers so far
		return ok
	}
	switch {
	case in.Counts != 0:
		return in.Counts, false
	case 2*in.doubles <= len(in.entries):
		return 1, false
	case !in.allAreDoubles() || slices.ContainsFunc(in.entries, isAlsoCaller):
		return 1, true
	}
	return 2, true
}

func (in *reader) addTracks() {
	in.index = nil
	counts, isDoubtful := in.counts()
	if isDoubtful && in.OnDoubt != nil {
		in.OnDoubt(counts)
	}
	last := in.proc.AddThread(in.Name, 1, 0)
	if counts == 1 {
		for _, e := range in.entries {
			in.addSample(last, e.callers, e.leaf, e.count)
		}
		return
	}
	first := in.proc.AddThread(in.Name, 1, 0)
	first.SetSampleType(before)
	last.SetSampleType(after)
	in.p.SetMainSampleType(after)
	for _, e := range in.entries {
		leaf, count, _ := cutCount(e.leaf)
		in.addSample(first, e.callers, leaf, count*e.lines)
		in.addSample(last, e.callers, leaf, e.count)
	}
}

func (in *reader) addSample(th *profile.Thread, stack profile.Stack, leaf string, count float64) {
	if leaf != "" {
		stack = in.proc.ExtendStack(stack, in.frameOf(leaf))
	}
	th.AddWeightedSample(time.Duration(th.SampleCount())*time.Millisecond, stack, 0, count)
}

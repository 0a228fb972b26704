// Package measure says what the weights of a track stand for.
//
// The viewer knows only samples, milliseconds and bytes. A profile that holds
// several measures, such as the events of a perf.data or the sample types of a
// pprof file, has a process for each, and two labels of that process name it.
package measure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/profile"
)

// The keys of the process labels.
const (
	TypeLabel = "sample_type"
	UnitLabel = "sample_unit"
)

// A Measure is a type and a unit as pprof has them, such as "cpu" in "nanoseconds".
// Weights of different measures must never be added up.
type Measure struct{ Type, Unit string }

// The measures of tracks whose process has no labels.
var (
	Samples = Measure{"samples", "count"}
	Time    = Measure{"time", "nanoseconds"}
	Space   = Measure{"space", "bytes"}
)

var perMillisecond = map[string]float64{"nanoseconds": 1e6, "microseconds": 1e3, "milliseconds": 1, "seconds": 1e-3}

// WeightType returns the nearest that the viewer has.
func (m Measure) WeightType() profile.WeightType {
	if perMillisecond[m.Unit] != 0 {
		return profile.WeightMilliseconds
	} else if m.Unit == Space.Unit {
		return profile.WeightBytes
	}
	return profile.WeightSamples
}

// PerWeight returns how many of the unit make a weight of 1.
func (m Measure) PerWeight() float64 {
	if n := perMillisecond[m.Unit]; n != 0 {
		return n
	}
	return 1
}

// Label marks the tracks of a process as being of m.
func (m Measure) Label(proc *profile.Process) {
	proc.SetLabel(TypeLabel, m.Type)
	proc.SetLabel(UnitLabel, m.Unit)
}

// Of returns the measure of a track.
func Of(th *profile.Thread) Measure {
	m := Measure{th.Process().Label(TypeLabel), th.Process().Label(UnitLabel)}
	switch w := th.WeightType(); {
	case m != Measure{} && m.WeightType() == w:
		return m
	case w == profile.WeightMilliseconds:
		return Time
	case w == profile.WeightBytes:
		return Space
	}
	return Samples
}

// A Group is the tracks of one measure.
type Group struct {
	Measure
	Threads []*profile.Thread
}

// Groups returns the tracks that have samples, in the order of the profile.
func Groups(p *profile.Profile) (groups []Group) {
	index := map[Measure]int{}
	for th := range p.Threads() {
		if th.SampleCount() == 0 {
			continue
		}
		m := Of(th)
		if _, ok := index[m]; !ok {
			index[m], groups = len(groups), append(groups, Group{Measure: m})
		}
		groups[index[m]].Threads = append(groups[index[m]].Threads, th)
	}
	return groups
}

// All is the name that chooses every measure.
const All = "all"

// Choose returns the index of the measure whose type is name, in any letter case.
func Choose(measures []Measure, name string) (int, error) {
	types := make([]string, len(measures))
	for i, m := range measures {
		types[i] = m.Type
	}
	i := slices.Index(types, name)
	if i < 0 {
		i = slices.IndexFunc(types, func(t string) bool { return strings.EqualFold(t, name) })
	}
	if i < 0 {
		return 0, fmt.Errorf("it has no sample type %q: choose one of %s", name, strings.Join(append(types, All), ", "))
	}
	return i, nil
}

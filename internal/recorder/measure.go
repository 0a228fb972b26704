package recorder

import (
	"cmp"
	"fmt"
	"time"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/profile"
)

// A measure is a sample type, and how the samples of its events are weighed.
type measure struct {
	// sampleType is zero for the plain samples of a recording that has only a clock.
	sampleType profile.SampleType
	period     profile.Period
	// perWeight is how much of a sample's period makes a weight of 1. If it is 0, each sample weighs 1.
	perWeight float64
	// interval is the CPU time between samples, or 0 if they go by something else.
	interval time.Duration
	// isClock says that the interval is exact, and not only what the kernel aims at.
	isClock bool
	// isPartial says that either the kernel's code or the user's is not sampled.
	isPartial bool
}

// measures are those of one recording.
type measures struct {
	all     []*measure
	byEvent map[*perfevent.Event]*measure
	// timer is the one whose samples carry CPU time and waits, which can be counted only once. It may be nil.
	timer *measure

	lastEvent *perfevent.Event
	last      *measure
}

var (
	plainSamples = profile.DefaultSampleType(profile.WeightSamples)
	cpuTime      = profile.SampleType{Name: "cpu", Unit: "nanoseconds"}
	wallTime     = profile.SampleType{Name: "wall", Unit: "nanoseconds"}
)

// newMeasures gives each event a measure. The events that count one thing on the
// different cores of a hybrid CPU share one.
func newMeasures(events []*perfevent.Event, interval time.Duration, wall bool) measures {
	ms := measures{byEvent: map[*perfevent.Event]*measure{}}
	type nameOnCores struct{ name, cores string }
	namesakes, byName := map[nameOnCores]int{}, map[string]*measure{}
	for _, e := range events {
		name, cores := e.WithoutCores()
		key := nameOnCores{name, cores}
		namesakes[key]++
		if n := namesakes[key]; n > 1 {
			name = fmt.Sprintf("%s #%d", name, n)
		}
		m := measureOf(e, name)
		if shared := byName[name]; shared != nil && shared.sampleType == m.sampleType {
			m = shared
		} else {
			byName[name] = m
			ms.all = append(ms.all, m)
		}
		ms.byEvent[e] = m
	}
	ms.chooseTimer(interval, wall)
	if len(ms.all) == 1 && ms.all[0].isClock {
		ms.all[0].sampleType = profile.SampleType{}
	}
	return ms
}

func measureOf(e *perfevent.Event, name string) *measure {
	m := &measure{interval: e.Interval(), isClock: e.IsClock() && e.Interval() > 0, isPartial: e.IsPartial()}
	if m.isClock || !e.HasPeriods() {
		m.sampleType = profile.SampleType{Name: name, Unit: plainSamples.Name}
	} else {
		m.sampleType = profile.SampleType{Name: name, Unit: plainSamples.Unit}
		if e.IsClock() { // it is only read when another event is sampled
			m.sampleType.Unit = cpuTime.Unit
		}
		m.perWeight = m.sampleType.PerWeight()
		m.period = profile.Period{Amount: e.FixedPeriod(), Type: m.sampleType}
	}
	if m.interval > 0 && m.perWeight == 0 {
		m.period = profile.Period{Amount: int64(m.interval), Type: cpuTime}
	}
	return m
}

// chooseTimer prefers a clock. Waits can be added to nothing else, so they get one if there is none.
func (ms *measures) chooseTimer(interval time.Duration, wall bool) {
	for _, m := range ms.all {
		if m.interval > 0 && (ms.timer == nil || m.isClock && !ms.timer.isClock) {
			ms.timer = m
		}
	}
	if !wall {
		return
	}
	if ms.timer == nil || !ms.timer.isClock {
		ms.timer = &measure{interval: interval, isClock: true}
		ms.all = append(ms.all, ms.timer)
	}
	ms.timer.period = profile.Period{Amount: int64(ms.timer.interval), Type: wallTime}
}

// of returns nil for an event that makes no samples.
func (ms *measures) of(e *perfevent.Event) *measure {
	if e != ms.lastEvent {
		ms.lastEvent, ms.last = e, ms.byEvent[e]
	}
	return ms.last
}

// declare tells a profile of the sample types, also of those that get no sample.
func (ms *measures) declare(p *profile.Profile) {
	for i, m := range ms.all {
		sampleType := cmp.Or(m.sampleType, plainSamples)
		if sampleType != plainSamples || m.period != p.Period(plainSamples) {
			p.SetPeriod(sampleType, m.period)
		}
		if i == 0 && len(ms.all) > 1 {
			p.SetMainSampleType(sampleType)
		}
	}
}

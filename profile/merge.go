package profile

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// Merge adds everything in other to p and leaves other as it is. If both have
// an [Options.Start], other's times are moved onto p's clock. p keeps its Options,
// except that an empty p takes those about time that it has not been given.
//
// The pieces of a long recording join up again, in any order. A process of other
// continues one of p that has the same [Process.ID]. If neither has one, it continues
// one that has the same pid and name and no label of another value, unless one of the two
// ended before the other was last seen. Threads are joined in the same way, and counters
// by their [CounterInfo]. Different sample types are never joined. Anything else gets a
// track of its own, without mappings.
//
// Weights that count samples are scaled to p's [Period], so that a second weighs the same
// in each piece. Levels from [Counter.AddLevel] stay what they were. Time between the ranges
// that the two were given by [Profile.SetTimeRange] becomes a pause.
//
// The handles of other do not work in p.
func (p *Profile) Merge(other *Profile) {
	const call = "Merge"
	p.mustExist()
	if other == nil || other == p {
		p.misuse(call, "the other profile is nil, or this one")
		return
	}
	if !other.isMade() {
		p.misuse(call, "the other profile was not made by New or Read")
		return
	}
	if !finite(p.weightSum + other.weightSum) {
		p.misuse(call, "the weights of the two profiles add up to more than a float64 holds")
		return
	}
	m := merger{copier: newCopier(call, other, p), conversions: map[SampleType]conversion{}}
	p.isArranged = false
	m.mergeClocks()
	m.mergeInfo()
	for file, text := range other.sources {
		p.SetSource(file, text)
	}
	for _, at := range other.placements.Rows {
		m.placement(at)
	}
	p.processIndex.update(p.processes)
	claimed := map[*Process]bool{}
	for _, from := range other.processes {
		to, continues := p.processIndex.find(from.trackKey(), m.lifetime(from.life), m.time(from.lastSeen()), func(have *Process) bool {
			return !claimed[have] && m.processesAgree(have, from)
		})
		if continues {
			m.continueProcess(to, from)
		} else {
			to = m.addProcess(from)
		}
		claimed[to] = true
		m.mergeThreads(to, from)
		m.mergeCounters(to, from)
	}
}

type merger struct {
	*copier
	conversions map[SampleType]conversion
}

// mergeClocks sets the shift, and joins what the two profiles say of time.
func (m *merger) mergeClocks() {
	p, other := m.to, m.from
	empty := len(p.processes) == 0 && !p.recorded.known && p.sections == nil
	if empty {
		m.adoptClock()
	}
	if p.options.NoTimeAxis && !other.options.NoTimeAxis && len(other.processes) > 0 {
		for _, proc := range p.processes {
			proc.untimed = true
		}
		p.options.NoTimeAxis, p.options.Duration, p.recorded, p.sections = false, 0, span{}, nil
		empty = true
	}
	if other.options.NoTimeAxis {
		if p.options.NoTimeAxis {
			p.options.Duration = shifted(p.options.Duration, other.options.Duration)
		}
		return
	}
	if !p.options.Start.IsZero() && !other.options.Start.IsZero() {
		m.shift = other.options.Start.Sub(p.options.Start)
	}
	if len(other.processes) == 0 && !other.recorded.known {
		return
	}
	if p.sections == nil && other.sections == nil && (empty || !p.recorded.known || !other.recorded.known) {
		p.recorded.cover(m.span(other.recordedExtent()))
		return
	}
	if empty {
		p.sections = []Section{}
	} else {
		p.recorded, p.endless = p.recordedRange(), false
		if p.sections == nil {
			p.sections = []Section{{1, p.recorded.start, p.recorded.end}}
		} else if !p.sectionsClipped {
			p.sections = append([]Section{}, p.Sections()...)
		}
	}
	theirs := other.recordedRange()
	sections := []Section{{1, theirs.start, theirs.end}}
	if other.sections != nil {
		sections = other.Sections()
	}
	for _, s := range sections {
		p.sections = append(p.sections, Section{s.Number, m.time(s.Start), m.time(s.End)})
	}
	p.sectionsClipped = true
	p.recorded.cover(m.span(theirs))
}

// adoptClock lets an empty profile take on the time base of the first one that is merged into it.
func (m *merger) adoptClock() {
	p, theirs := m.to, m.from.options
	if p.options.Start.IsZero() {
		p.options.Start = theirs.Start
	}
	if p.defaultInterval {
		p.options.Interval, p.defaultInterval = theirs.Interval, m.from.defaultInterval
	}
	p.options.NoTimeAxis, p.options.Duration = theirs.NoTimeAxis, 0
	p.arrangement = cmp.Or(p.arrangement, m.from.arrangement)
	m.sampleTypes()
}

// mergeInfo adds the lines that p does not have yet.
func (m *merger) mergeInfo() {
	p := m.to
	if p.knownInfo == nil {
		p.knownInfo = map[string]bool{}
	}
	for _, info := range p.info[p.knownInfos:] {
		p.knownInfo[fmt.Sprintf("%#v", info)] = true
	}
	p.knownInfos = len(p.info)
	for _, info := range m.from.info {
		info = m.info(info)
		if !p.knownInfo[fmt.Sprintf("%#v", info)] {
			p.info = append(p.info, info)
		}
	}
	for _, t := range m.from.periodTypes.Rows {
		if _, declared := p.periodTypes.Find(t); !declared && t != sampleCounts {
			p.SetPeriod(t, m.from.Period(t))
		}
	}
}

// A conversion says what becomes of the samples of one type.
type conversion struct {
	sampleType SampleType
	scale      float64
}

func (m *merger) conversion(t SampleType) conversion {
	if c, ok := m.conversions[t]; ok {
		return c
	}
	c := conversion{t, 1}
	ours, theirs := m.to.Period(t).inNanoseconds(), m.from.Period(t).inNanoseconds()
	switch {
	case !t.CountsSamples() || ours == theirs:
	case ours.Amount == 0 || theirs.Amount == 0:
		if !m.to.mixedRates {
			m.to.AddNote(Note{"Sampling rate", "samples of an unknown rate were added to others, so a sample may stand for more in some parts than in others"})
		}
		m.to.mixedRates = true
	case ours.Type == theirs.Type:
		c.scale = float64(theirs.Amount) / float64(ours.Amount)
	default: // samples of wall time, say, are no samples of CPU time
		c.sampleType = SampleType{t.Name + " of " + theirs.Type.Name, sampleCounts.Name}
		if m.to.Period(c.sampleType).Amount == 0 {
			m.to.SetPeriod(c.sampleType, theirs)
		}
		c.scale = float64(theirs.Amount) / float64(m.to.Period(c.sampleType).inNanoseconds().Amount)
	}
	m.conversions[t] = c
	return c
}

func (m *merger) processesAgree(have, from *Process) bool {
	if have.labeledSampleType() != from.labeledSampleType() || have.IsUntimed() != from.IsUntimed() {
		return false
	}
	return have.id != "" || !slices.ContainsFunc(from.labels, func(l label) bool {
		return have.labelIndex(l.key) >= 0 && have.ownLabel(l.key) != l.value
	})
}

func (m *merger) continueProcess(to, from *Process) {
	if to.id != "" && (from.life.ended || !to.life.ended) {
		to.name = from.name
	}
	to.life.join(m.lifetime(from.life))
	m.describeProcess(to, from)
}

func (m *merger) mergeThreads(to, from *Process) {
	to.threadIndex.update(to.threads)
	threads, claimed := map[*Thread]*Thread{}, map[*Thread]bool{}
	for _, th := range from.threads {
		c := conversion{th.SampleType(), 1}
		if th.SampleCount() > 0 {
			c = m.conversion(c.sampleType)
		}
		find := func(agrees func(*Thread) bool) (*Thread, bool) {
			return to.threadIndex.find(th.trackKey(), m.lifetime(th.life), m.time(th.lastSeen()), func(have *Thread) bool { return !claimed[have] && agrees(have) })
		}
		into, continues := find(func(have *Thread) bool { return have.SampleType() == c.sampleType })
		if !continues {
			into, continues = find(func(have *Thread) bool { return have.measuresNothing() || th.measuresNothing() })
		}
		if !continues {
			into = m.addThread(to, th)
		} else if into.id != "" && (th.life.ended || !into.life.ended) {
			into.name = th.name
		}
		if into.SampleCount() == 0 && th.SampleCount() > 0 {
			into.measureLike(th)
			if c.sampleType != th.SampleType() {
				into.sampleType = c.sampleType
			}
		} else if th.SampleCount() > 0 {
			into.weightType, into.drawnCPU = into.WeightType(), into.drawnCPU || th.drawnCPU
		}
		threads[th], claimed[into] = into, true
		m.continueThread(into, th, c.scale)
	}
	for _, a := range from.allocations {
		m.allocation(threads[a.Thread], a)
	}
}

// measuresNothing reports whether the thread can still take samples of any type.
func (th *Thread) measuresNothing() bool {
	return th.SampleCount() == 0 && th.givenSampleType() == SampleType{}
}

func (m *merger) continueThread(to, from *Thread, scale float64) {
	to.life.join(m.lifetime(from.life))
	to.visibility = max(to.visibility, from.visibility)
	for r := range from.samples.rows() {
		r.weight *= scale
		m.sample(to, r)
	}
	for _, s := range from.spans {
		m.stackSpan(to, s)
	}
	for _, t := range from.gaps {
		to.AddGap(m.time(t))
	}
	for marker, values := range from.Markers() {
		m.marker(to, marker, values)
	}
}

func (m *merger) mergeCounters(to, from *Process) {
	if len(from.counters) > 0 && to.countersByName == nil {
		to.countersByName = map[string][]*Counter{}
	}
	for ; len(from.counters) > 0 && to.indexedCounters < len(to.counters); to.indexedCounters++ {
		c := to.counters[to.indexedCounters]
		to.countersByName[c.info.Name] = append(to.countersByName[c.info.Name], c)
	}
	claimed := map[*Counter]bool{}
	for _, counter := range from.counters {
		namesakes := to.countersByName[counter.info.Name]
		var into *Counter
		if i := slices.IndexFunc(namesakes, func(have *Counter) bool { return !claimed[have] && reflect.DeepEqual(have.info, counter.info) }); i >= 0 {
			into = namesakes[i]
		} else {
			into = to.AddCounter(counter.info)
		}
		claimed[into] = true
		for _, r := range counter.rows {
			r.time = m.time(r.time)
			into.add(m.call, r)
		}
	}
}

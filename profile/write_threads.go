package profile

import (
	"strconv"
	"strings"

	"github.com/fxprof/fxprof/internal/processed"
)

func (w *writer) writeThreads() {
	// The viewer says nothing of sample types, so where there are several, the names of the tracks do.
	severalTypes := len(w.p.SampleGroups()) > 1
	typeSuffix := func(t *track, name string) string {
		given := t.givenSampleType()
		if !severalTypes || t.SampleCount()+len(t.sharers) == 0 || strings.Contains(valid(name), given.Name) {
			return ""
		}
		return " (" + given.Name + ")"
	}
	processSuffixes := map[string]string{} // as a main thread's track has the name of its process
	for _, t := range w.tracks {
		if t.main && t.sharedOn == nil {
			processSuffixes[t.pid] = typeSuffix(t, t.process.name)
		}
	}
	w.Key("threads").BeginArray()
	for _, t := range w.tracks {
		samples := w.sampleTable(t)
		facts := w.threadFacts(t, t.shown)
		facts.Gaps, facts.Spans, facts.Labels = samples.has[gapRow], samples.has[spanRow], !samples.labels.Empty()
		facts.Suffix, facts.ProcessSuffix = typeSuffix(t, t.name), processSuffixes[t.pid]
		if t.sharedOn != nil {
			facts.Suffix = " (its samples are on a shared track)"
		}
		w.BeginObject()
		w.writeIdentity(t, facts)
		w.Key("processType").String("default")
		w.Key("pausedRanges").Raw("[]")
		w.writeSamples(samples, t.WeightType())
		w.writeMarkers(t.Thread, w.layoutMarkers(t))
		w.writeAllocations(t.allocations)
		w.EndObject()
	}
	w.EndArray()
}

func (w *writer) writeIdentity(t *track, facts processed.ThreadFacts) {
	w.Key("name").String(t.name + facts.Suffix)
	w.Key("processName").String(t.process.name + facts.ProcessSuffix)
	w.Key("pid").String(t.pid)
	if t.tid == strconv.Itoa(t.Thread.tid) {
		w.Key("tid").Raw(t.tid)
	} else {
		w.Key("tid").String(t.tid)
	}
	w.Key("isMainThread").Bool(t.main)
	w.Key("processStartupTime").Millis(int64(t.process.Start()))
	w.Key("processShutdownTime")
	w.optionalTime(t.process.End())
	w.Key("registerTime").Millis(int64(t.Start()))
	w.Key("unregisterTime")
	w.optionalTime(t.End())
	if facts != (processed.ThreadFacts{}) {
		w.Key(processed.FactsKey).Marshaled(facts)
	}
}

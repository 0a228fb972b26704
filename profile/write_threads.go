package profile

import (
	"strconv"

	"github.com/fxprof/fxprof/internal/processed"
)

func (w *writer) writeThreads() {
	w.Key("threads").BeginArray()
	for _, t := range w.tracks {
		samples := w.sampleTable(t)
		facts := w.threadFacts(t, t.shown)
		facts.Gaps, facts.Spans, facts.Labels = samples.has[gapRow], samples.has[spanRow], !samples.labels.Empty()
		w.BeginObject()
		if t.sharedOn != nil {
			w.writeIdentity(t, t.name+" (its samples are on a shared track)", facts)
		} else {
			w.writeIdentity(t, t.name, facts)
		}
		w.Key("processType").String("default")
		w.Key("pausedRanges").Raw("[]")
		w.writeSamples(samples, t.WeightType())
		w.writeMarkers(t.Thread, w.layoutMarkers(t))
		w.writeAllocations(t.allocations)
		w.EndObject()
	}
	w.EndArray()
}

func (w *writer) writeIdentity(t *track, name string, facts processed.ThreadFacts) {
	w.Key("name").String(name)
	w.Key("processName").String(t.process.name)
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

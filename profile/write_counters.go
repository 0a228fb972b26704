package profile

import (
	"slices"

	"github.com/fxprof/fxprof/internal/processed"
)

func (w *writer) writeCounters() {
	indexes := map[*track]int{}
	for i, t := range w.tracks {
		if t.leads && len(t.process.counters) > 0 {
			indexes[t] = i
		}
	}
	w.Key("counters").BeginArray()
	for _, t := range w.threads {
		for i := 0; t.leads && i < len(t.process.counters); i++ {
			w.writeCounter(t.process.counters[i], t.pid, indexes[t])
		}
	}
	w.EndArray()
}

func (w *writer) writeCounter(c *Counter, pid string, trackIndex int) {
	w.BeginObject()
	w.Key("name").String(c.info.Name)
	w.Key("category").String(c.info.Category)
	w.Key("description").String(c.info.Description)
	w.Key("pid").String(pid)
	w.Key("mainThreadIndex").Int(int64(trackIndex))
	w.Key("display").Marshaled(c.info.display())

	steps := slices.Collect(c.fromZero())
	n := len(steps)
	w.Key("samples").BeginObject()
	w.times("time", n, batched(n, func(i int) int64 { return fileTime(steps[i].Time) }))
	w.column("count", n, func(i int) { w.Float(steps[i].Change) })
	if slices.ContainsFunc(steps, func(s counterStep) bool { return s.Operations != 0 }) {
		w.column("number", n, func(i int) { w.Int(int64(steps[i].Operations)) })
	}
	if slices.ContainsFunc(steps, func(s counterStep) bool { return s.isLevel }) {
		w.column(processed.LevelColumn, n, func(i int) {
			if steps[i].isLevel {
				w.Float(steps[i].level)
			} else {
				w.Null()
			}
		})
	}
	w.endTable(n)
	w.EndObject()
}

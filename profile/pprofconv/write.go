package pprofconv

import (
	"io"
	"math"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"
	"github.com/klauspost/compress/gzip"

	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/profile"
)

// The sample types that are not the weights of a track.
var (
	cpu       = measure.Measure{Type: "cpu", Unit: measure.Time.Unit}
	allocated = measure.Measure{Type: "alloc_space", Unit: measure.Space.Unit}
)

// Write writes a gzipped pprof file, with one sample for each thread and stack.
//
// The default sample type is that of the first track: "samples" unless the track
// is weighed in something else. CPU time is the type "cpu", and allocations are
// "alloc_space". Each sample has the numeric labels process_id and thread_id, the
// labels process_name and thread_name, and those of its process, such as
// process_language.
func Write(w io.Writer, p *profile.Profile) error {
	out := new(pprof.Profile)
	ex := &exporter{splitBy: restoreHeader(out, p), stacks: newStacks(p, out), rows: map[rowKey]int{}}
	for _, g := range measure.Groups(p) {
		column := ex.column(g.Measure)
		for _, th := range g.Threads {
			ex.addSamples(th, column)
		}
	}
	for proc := range p.Processes() {
		for a := range proc.Allocations() {
			if a.Bytes > 0 {
				ex.add(ex.row(ex.task(a.Thread), a.Stack), ex.column(allocated), float64(a.Bytes))
			}
		}
		if t := proc.Label(measure.TypeLabel); t != "" { // even without samples
			ex.column(measure.Measure{Type: t, Unit: proc.Label(measure.UnitLabel)})
		}
	}
	ex.finish(out)
	*ex = exporter{} // for the garbage collector: encoding takes as much again
	compressed := gzip.NewWriter(w)
	if err := out.WriteUncompressed(compressed); err != nil {
		return err
	}
	return compressed.Close()
}

type exporter struct {
	*stacks
	splitBy string

	measures []measure.Measure
	values   [][]float64 // by column and row
	rows     map[rowKey]int
	tasks    map[taskID]*pprof.Sample // with only the labels
}

type taskID struct {
	process, thread taskKey
	labels          string
}

type rowKey struct {
	task  *pprof.Sample
	stack profile.Stack
}

func (ex *exporter) column(m measure.Measure) int {
	if !slices.Contains(ex.measures, m) {
		ex.measures, ex.values = append(ex.measures, m), append(ex.values, nil)
	}
	return slices.Index(ex.measures, m)
}

func (ex *exporter) addSamples(th *profile.Thread, column int) {
	task, m := ex.task(th), ex.measures[column]
	// A converter that names its sample type knows CPU time only well enough to draw it.
	hasCPU := m == measure.Samples && th.Process().Label(measure.TypeLabel) == ""
	for s := range th.Samples() {
		if s.Weight == 0 && s.CPU == 0 && s.Stack == (profile.Stack{}) {
			continue // the gap after a span
		}
		row := ex.row(task, s.Stack)
		if ex.add(row, column, s.Weight*m.PerWeight()); hasCPU && s.CPU > 0 {
			ex.add(row, ex.column(cpu), float64(s.CPU))
		}
	}
}

func (ex *exporter) add(row, column int, v float64) {
	values := &ex.values[column]
	*values = append(*values, make([]float64, max(row+1-len(*values), 0))...)
	(*values)[row] += v
}

func (ex *exporter) row(task *pprof.Sample, stack profile.Stack) int {
	row, ok := ex.rows[rowKey{task, stack}]
	if !ok {
		row = len(ex.out.Sample)
		ex.rows[rowKey{task, stack}] = row
		ex.out.Sample = append(ex.out.Sample, &pprof.Sample{Location: ex.locations(stack), Label: task.Label, NumLabel: task.NumLabel})
	}
	return row
}

// task returns the labels of a thread, which its tracks of other measures share.
func (ex *exporter) task(th *profile.Thread) *pprof.Sample {
	proc, m := th.Process(), measure.Of(th)
	id := taskID{process: taskKey{proc.PID(), strings.TrimSuffix(proc.Name(), typeSuffix(m))}, thread: taskKey{th.TID(), th.Name()}}
	if id.thread.name == proc.Label(measure.TypeLabel) { // Read's name for a thread that had none
		id.thread.name = id.process.name
	}
	labels := map[string][]string{processNameLabel: {id.process.name}, threadNameLabel: {id.thread.name}}
	for key, value := range proc.Labels() {
		if key != measure.TypeLabel && key != measure.UnitLabel && labels[key] == nil {
			labels[key], id.labels = []string{value}, id.labels+key+"\x00"+value+"\x00"
		}
	}
	if value, ok := strings.CutPrefix(th.Name(), ex.splitBy+"="); ok && ex.splitBy != "" {
		labels[ex.splitBy] = []string{value}
	}
	if ex.tasks == nil {
		ex.tasks = map[taskID]*pprof.Sample{}
	}
	if ex.tasks[id] == nil {
		ex.tasks[id] = &pprof.Sample{Label: labels, NumLabel: map[string][]int64{processIDLabel: {int64(proc.PID())}, threadIDLabel: {int64(th.TID())}}}
	}
	return ex.tasks[id]
}

func (ex *exporter) finish(out *pprof.Profile) {
	if len(ex.measures) == 0 {
		ex.column(measure.Samples)
	}
	out.DefaultSampleType = ex.measures[0].Type
	for column, m := range ex.measures {
		out.SampleType = append(out.SampleType, &pprof.ValueType{Type: m.Type, Unit: m.Unit})
		for row, s := range out.Sample {
			ex.add(row, column, 0)
			s.Value = append(s.Value, int64(min(max(math.Round(ex.values[column][row]), math.MinInt64), 1<<63-1<<10))) // the largest float64 that fits
		}
	}
}

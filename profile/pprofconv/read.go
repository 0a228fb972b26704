package pprofconv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/formats/pprofwire"
	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/internal/note"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// Options say what to take from a pprof file. The zero Options work.
type Options struct {
	// SampleType is one such as "cpu" or "alloc_space", or "all" for tracks of each.
	// If it is empty, it is the file's default.
	SampleType string
	// SplitBy is the key of a label. Each of its values gets a track.
	SplitBy string
}

// The labels that Write gives each sample, and by which Read makes tracks.
const (
	processIDLabel   = "process_id"
	processNameLabel = "process_name"
	threadIDLabel    = "thread_id"
	threadNameLabel  = "thread_name"
)

// maxSplit bounds the values of Options.SplitBy that get a track of their own.
const maxSplit = 1000

// Read reads a pprof file, gzipped or not, of up to 128 MiB once decompressed.
// Inlined calls, lines, mappings and units are kept, so [Write] gives them back.
//
// If the file is cut short and something can be made of it, Read returns that
// along with the error. In any other case, one of the two is nil.
func Read(r io.Reader, options Options) (*profile.Profile, error) {
	src, damage := pprofwire.Parse(r)
	if src == nil {
		return nil, fmt.Errorf("pprof: %w", damage)
	}
	p, err := convert(src.Profile, options)
	if err = cmp.Or(damage, err); err != nil {
		err = fmt.Errorf("pprof: %w", err)
	}
	return p, err
}

func convert(src *pprof.Profile, options Options) (*profile.Profile, error) {
	measures := make([]measure.Measure, len(src.SampleType))
	for i, t := range src.SampleType {
		measures[i] = measure.Measure{Type: t.Type, Unit: t.Unit}
	}
	columns, err := chooseColumns(measures, options.SampleType, src.DefaultSampleType)
	if err != nil {
		return nil, err
	}
	keys := labelKeys(src)
	if options.SplitBy != "" && !slices.Contains(keys, options.SplitBy) {
		return nil, fmt.Errorf("no sample has the label %q; they have: %s", options.SplitBy, cmp.Or(strings.Join(keys, ", "), "none"))
	}
	_ = src.RemoveUninteresting() // with a pattern that does not compile, all frames stay

	im := &importer{src: src, splitBy: options.SplitBy, name: "pprof", values: map[string]bool{}}
	if len(src.Mapping) > 0 && src.Mapping[0].File != "" {
		im.name = path.Base(src.Mapping[0].File)
	}
	im.p = profile.New(profileOptions(src, im.name))
	im.locations = newLocations(im.p, src.Mapping)
	for _, column := range columns {
		im.addColumn(column, measures[column], len(columns) > 1)
	}
	im.describe(keys)
	return im.p, nil
}

// chooseColumns puts the default first.
func chooseColumns(measures []measure.Measure, name, byDefault string) (columns []int, err error) {
	if len(measures) == 0 {
		return nil, errors.New("it has no sample types")
	}
	first, err := measure.Choose(measures, byDefault)
	if err != nil {
		first = len(measures) - 1
	}
	switch name {
	case "":
		return []int{first}, nil
	case measure.All:
		for i := range measures {
			columns = append(columns, (first+i)%len(measures))
		}
		return columns, nil
	}
	column, err := measure.Choose(measures, name)
	return []int{column}, err
}

func labelKeys(src *pprof.Profile) []string {
	keys := map[string]bool{}
	for _, s := range src.Sample {
		for key := range s.Label {
			keys[key] = true
		}
		for key := range s.NumLabel {
			keys[key] = true
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

func profileOptions(src *pprof.Profile, name string) profile.Options {
	o := profile.Options{Product: name, ImportedFrom: "pprof", KeepThreadOrder: true}
	if src.TimeNanos != 0 {
		o.Start = time.Unix(0, src.TimeNanos)
	}
	if t := src.PeriodType; t != nil && t.Unit == measure.Time.Unit && src.Period > 0 && src.Period < int64(time.Hour) {
		o.Interval = time.Duration(src.Period)
	}
	return o
}

type importer struct {
	src           *pprof.Profile
	p             *profile.Profile
	name, splitBy string
	locations     *locations
	values        map[string]bool // of splitBy, that have tracks
	overflowed    bool
}

type taskKey struct {
	id   int
	name string
}

func (im *importer) addColumn(column int, m measure.Measure, oneOfSeveral bool) {
	processes := map[taskKey]*profile.Process{}
	threads := map[[2]taskKey]*profile.Thread{}
	var frames []frame.Frame
	for _, s := range im.src.Sample {
		process, thread := im.tasksOf(s)
		th := threads[[2]taskKey{process, thread}]
		if th == nil {
			proc := processes[process]
			if proc == nil {
				proc = im.p.AddProcess(process.name, process.id, 0)
				if oneOfSeveral {
					proc.SetName(process.name + typeSuffix(m))
				}
				if language := label(s, library.LanguageLabel); language != "" {
					proc.SetLabel(library.LanguageLabel, language)
				}
				m.Label(proc)
				processes[process] = proc
			}
			th = proc.AddThread(cmp.Or(thread.name, m.Type), thread.id, 0)
			th.SetWeightType(m.WeightType())
			threads[[2]taskKey{process, thread}] = th
		}
		frames = frames[:0]
		for _, l := range slices.Backward(s.Location) {
			frames = append(frames, im.locations.frames(l)...)
		}
		at := time.Duration(th.SampleCount()) * im.p.Options().Interval
		th.AddWeightedSample(at, th.Process().InternStack(frames), 0, float64(s.Value[column])/m.PerWeight())
	}
	if len(processes) == 0 { // so that the type is not lost
		m.Label(im.p.AddProcess(im.name, 1, 0))
	}
}

func typeSuffix(m measure.Measure) string { return " (" + m.Type + ")" }

func (im *importer) tasksOf(s *pprof.Sample) (process, thread taskKey) {
	id := func(key string, otherwise int) int {
		if n, err := strconv.Atoi(label(s, key)); err == nil {
			return n
		}
		return otherwise
	}
	process = taskKey{id(processIDLabel, 1), cmp.Or(label(s, processNameLabel), im.name)}
	if im.splitBy == "" {
		return process, taskKey{id(threadIDLabel, process.id), label(s, threadNameLabel)}
	}
	value := label(s, im.splitBy)
	switch {
	case value == "":
		return process, taskKey{process.id, "no " + im.splitBy}
	case !im.values[value] && len(im.values) == maxSplit:
		im.overflowed = true
		return process, taskKey{process.id, "any other " + im.splitBy}
	}
	im.values[value] = true
	return process, taskKey{process.id, im.splitBy + "=" + value}
}

// label returns the values of a key as text, or "".
func label(s *pprof.Sample, key string) string {
	values := slices.Clip(s.Label[key])
	for _, n := range s.NumLabel[key] {
		values = append(values, strconv.FormatInt(n, 10))
	}
	return strings.Join(values, ",")
}

func (im *importer) describe(keys []string) {
	p := im.p
	note.NoTimeAxis(p)
	saveHeader(p, im.src, im.splitBy)
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return slices.Contains([]string{processIDLabel, processNameLabel, threadIDLabel, threadNameLabel, library.LanguageLabel, im.splitBy}, key)
	})
	if len(keys) > 0 {
		note.Addf(p, "Labels", "these labels are not kept, but one of them can split the samples into tracks: %s", strings.Join(keys, ", "))
	}
	if im.overflowed {
		note.Addf(p, "Tracks", "the label %s has more than %d values, so the later ones share a track", im.splitBy, maxSplit)
	}
}

package recorder

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fxprof/fxprof/internal/fileio/escape"
	"github.com/fxprof/fxprof/internal/perf/perfdata"
	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/recorder/code"
	"github.com/fxprof/fxprof/profile"
)

// Convert makes a profile of a perf.data that was written at the given time. warn
// may be nil. Even with an error, the Result holds what came before it.
func Convert(f *perfdata.File, written time.Time, preferences Preferences, warn func(Warning)) (Result, error) {
	goarch := archOf(f)
	options := Options{Profile: describeRecording(f), GOARCH: goarch, Preferences: preferences, Warn: warn}
	for _, e := range f.Events {
		options.Switches = options.Switches || e.HasSwitches()
		if e.Samples() {
			options.Events = append(options.Events, e)
			options.Profile.Interval = cmp.Or(options.Profile.Interval, e.Interval())
		}
	}
	host := code.Past{BuildIDs: f.BuildIDs, Written: written, Release: f.Release, Monotonic: slices.ContainsFunc(f.Events, (*perfevent.Event).IsMonotonic)}
	b, err := New(host, options)
	if err != nil {
		return Result{}, err
	}
	defer b.Close()
	if slices.ContainsFunc(options.Events, func(e *perfevent.Event) bool { return !e.HasTimes() }) {
		b.options.Warn(Warning{Kind: NoTimes, Text: "the samples have no times, so they are all at 0: record with perf record -T"})
	}
	r := &replay{Builder: b}
	err = f.Replay(r, perfevent.RegisterMask(goarch))
	if doubtful := b.timeline.latest - r.wholeUntil; b.tasks.mayMissExecs && doubtful > 0 {
		err = fmt.Errorf("%w, and its last %v may lack some CPUs' samples and libraries", err, doubtful.Round(time.Millisecond))
	}
	result := b.Finish(int64(b.epoch) + int64(b.timeline.latest)).Result()
	if o := result.Profile.Options(); !f.ClockZero.IsZero() {
		o.Start = f.ClockZero.Add(time.Duration(b.epoch))
		result.Profile.SetOptions(o)
	}
	return result, err
}

// A replay is the perfdata.Handler of a Builder.
type replay struct {
	*Builder
	wholeUntil time.Duration // the time of the last sample before records may be missing
}

func (r *replay) Incomplete() { r.tasks.mayMissExecs, r.wholeUntil = true, r.timeline.latest }

// archOf returns the GOARCH of a recording, or "" if we cannot unwind its stacks.
// One that does not say is taken to be of this machine.
func archOf(f *perfdata.File) string {
	_, machine := code.Uname()
	return map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[cmp.Or(f.Arch, machine)]
}

func describeRecording(f *perfdata.File) profile.Options {
	o := profile.Options{
		Product: "perf.data", ImportedFrom: "perf.data", OS: strings.TrimSpace("Linux " + f.Release),
		CPU: f.CPU, LogicalCPUs: f.CPUs, CommandLine: escape.ShellWords(f.CommandLine...),
	}
	if i := slices.Index(f.CommandLine, "--"); i >= 0 && i+1 < len(f.CommandLine) {
		o.Product = path.Base(f.CommandLine[i+1])
	}
	return o
}

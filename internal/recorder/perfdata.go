package recorder

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fxprof/fxprof/internal/perfdata"
	"github.com/fxprof/fxprof/internal/perfevent"
	"github.com/fxprof/fxprof/internal/terminal"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// Past is what is known of the files of a recording that has ended.
type Past struct {
	BuildIDs map[string][]byte // by path
	Written  time.Time         // a file that is newer cannot be the one that ran
}

// Convert makes a profile of a perf.data that was written at the given time.
// Even with an error, the Result holds what came before it.
func Convert(f *perfdata.File, written time.Time, preferences Preferences) (Result, error) {
	options := Options{
		Profile: describeRecording(f), Preferences: preferences, Past: &Past{f.BuildIDs, written},
		Arch: unwind.Archs[map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[cmp.Or(f.Arch, kernelMachine())]],
	}
	for _, e := range f.Events {
		if e.Samples() {
			options.Events = append(options.Events, e)
			options.Profile.Interval = cmp.Or(options.Profile.Interval, e.Interval())
		}
	}
	if slices.ContainsFunc(options.Events, func(e *perfevent.Event) bool { return !e.HasTimes() }) {
		preferences.Warn("the samples have no times, so they are all at 0: record with -T")
	}
	if f.Release == kernelRelease() || f.BuildIDs[vdsoName] != nil {
		options.VDSO = ownVDSO()
	}
	options.Kernel = func(m *perfevent.Mmap) []library.LibraryInfo { return pastKernel(f, m, preferences.Warn) }
	b, _ := New(options) // only a BOLT original can fail
	var registers uint64
	if options.Arch != nil {
		registers = options.Arch.PerfMask
	}
	err := f.Replay(b, registers)
	result := b.Finish(b.options.Epoch + int64(b.latest)).Result()
	if o := result.Profile.Options(); !f.ClockZero.IsZero() {
		o.Start = f.ClockZero.Add(time.Duration(b.options.Epoch))
		result.Profile.SetOptions(o)
	}
	return result, err
}

func describeRecording(f *perfdata.File) profile.Options {
	o := profile.Options{
		Product: "perf.data", ImportedFrom: "perf.data", OS: strings.TrimSpace("Linux " + f.Release),
		CPU: f.CPU, LogicalCPUs: f.CPUs, CommandLine: terminal.ShellWords(f.CommandLine...),
	}
	if i := slices.Index(f.CommandLine, "--"); i >= 0 && i+1 < len(f.CommandLine) {
		o.Product = path.Base(f.CommandLine[i+1])
	}
	return o
}

// pastKernel uses the running kernel's symbols if it is the same build. It may
// have been started anew, and then lies elsewhere, as do its modules.
func pastKernel(f *perfdata.File, m *perfevent.Mmap, warn func(string)) []library.LibraryInfo {
	if m == nil || m.Start == 0 {
		warn("kernel functions will have no names: the recording does not say where the kernel was")
		return nil
	}
	unnamed := library.LibraryInfo{Name: kernelName, DebugName: kernelName, Path: kernelName, DebugPath: kernelName, BaseAVMA: m.Start}
	if len(m.BuildID) == 0 {
		m.BuildID = f.BuildIDs[kernelName]
	}
	unnamed.DebugID, unnamed.CodeID = library.IDsFromBuildID(m.BuildID)
	unnamed.AVMARange = library.Range{Start: m.Start, End: m.Start + min(m.End-m.Start, 1<<30)}
	if len(m.BuildID) > 0 && unnamed.CodeID != kernelCodeID() || len(m.BuildID) == 0 && (f.Release == "" || f.Release != kernelRelease()) {
		warn("kernel functions will have no names: the recording is not known to be of the kernel that is running")
		return []library.LibraryInfo{unnamed}
	}
	libraries, err := kernelLibraries()
	if err != nil {
		warn(fmt.Sprintf("kernel functions will have no names: %v", err))
		return []library.LibraryInfo{unnamed}
	}
	// perf gives the address of one symbol as the offset. _text is the first, and so our base.
	const alignment = 1 << 21
	switch core, shift := &libraries[0], m.Offset-libraries[0].BaseAVMA; {
	case shift == 0:
		return libraries
	case shift%alignment == 0 && m.Path == kernelName+"_text":
		core.BaseAVMA, core.AVMARange = m.Offset, library.Range{Start: m.Offset, End: core.AVMARange.End + shift}
		return libraries[:1]
	}
	warn("kernel functions will have no names: the kernel lay elsewhere than it does now")
	return []library.LibraryInfo{unnamed}
}

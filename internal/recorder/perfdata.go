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
	options.Kernel = func(mappings []perfevent.Mmap) []library.LibraryInfo {
		return pastKernel(f, mappings, preferences.Warn)
	}
	b, _ := New(options) // only a BOLT original can fail
	var registers uint64
	if options.Arch != nil {
		registers = options.Arch.PerfMask
	}
	err := f.Replay(b, registers)
	if b.incomplete && b.latest > b.wholeUntil {
		err = fmt.Errorf("%w, and its last %v may lack some CPUs' samples and libraries", err, (b.latest - b.wholeUntil).Round(time.Millisecond))
	}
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
		CPU: f.CPU, LogicalCPUs: f.CPUs, CommandLine: escape.ShellWords(f.CommandLine...),
	}
	if i := slices.Index(f.CommandLine, "--"); i >= 0 && i+1 < len(f.CommandLine) {
		o.Product = path.Base(f.CommandLine[i+1])
	}
	return o
}

// pastKernel uses the running kernel's symbols if it is the same build. It may
// have been started anew, and then lies elsewhere, as do its modules.
func pastKernel(f *perfdata.File, mappings []perfevent.Mmap, warn func(string)) []library.LibraryInfo {
	var m perfevent.Mmap
	if i := slices.IndexFunc(mappings, func(m perfevent.Mmap) bool { return strings.HasPrefix(m.Path, kernelName) }); i >= 0 {
		m = mappings[i]
	}
	if m.Start == 0 {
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
	if libraries = asRecorded(libraries, m, mappings); libraries == nil {
		warn("kernel functions will have no names: the kernel lay elsewhere than it does now")
		return []library.LibraryInfo{unnamed}
	}
	return libraries
}

// asRecorded moves the kernel to where it lay, and keeps the modules that have not
// moved. BPF programs come and go, so they are left out.
func asRecorded(now []library.LibraryInfo, core perfevent.Mmap, mappings []perfevent.Mmap) (then []library.LibraryInfo) {
	// perf gives the address of one symbol as the offset. _text is the first, and so our base.
	const alignment = 1 << 21
	shift := core.Offset - now[0].BaseAVMA
	if shift%alignment != 0 || core.Path != kernelName+"_text" {
		return nil
	}
	for _, info := range now {
		// A module's path is like "[ext4]" or "/lib/modules/6.1/kernel/dm-mod.ko.xz".
		isThere := func(m perfevent.Mmap) bool {
			name, _, _ := strings.Cut(path.Base(m.Path), ".ko")
			return m.Start == info.BaseAVMA && strings.ReplaceAll(strings.Trim(name, "[]"), "-", "_") == info.Name
		}
		if info.Name == kernelName {
			info.BaseAVMA, info.AVMARange = info.BaseAVMA+shift, library.Range{Start: info.AVMARange.Start + shift, End: info.AVMARange.End + shift}
		} else if !slices.ContainsFunc(mappings, isThere) {
			continue
		}
		then = append(then, info)
	}
	return then
}

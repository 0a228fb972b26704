// Package recorder turns perf_event records into a profile.
package recorder

import (
	"fmt"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/perfevent"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// Options configure a Builder.
type Options struct {
	Profile profile.Options
	Epoch   int64 // Profile.Start on the clock of the records

	// Kernel returns the kernel's libraries. It is called at most once, when they
	// are first needed, and may be nil.
	Kernel func() ([]library.LibraryInfo, error)
	// VDSO is the image that the kernel maps into 64-bit processes, or nil.
	VDSO []byte
	// Warn receives what the user should know, a line at a time.
	Warn func(string)
}

// A Builder is the perfevent.Handler that builds a profile.
type Builder struct {
	options      Options
	profile      *profile.Profile
	user, kernel profile.Category

	processes map[int]*process // those that are running, by pid
	root      *thread          // the first one heard of, which carries our own markers
	binaries  binaries
	samples   int
	lost      uint64

	frames []frame.Frame // scratch space
}

// New returns a Builder of an empty profile.
func New(options Options) *Builder {
	p := profile.New(options.Profile)
	return &Builder{
		options: options, profile: p, processes: map[int]*process{},
		user: p.InternCategory("User", profile.Yellow), kernel: p.InternCategory("Kernel", profile.Orange),
		binaries: newBinaries(options),
	}
}

func (b *Builder) time(t int64) time.Duration { return time.Duration(t - b.options.Epoch) }

// Sample adds a sample.
func (b *Builder) Sample(s *perfevent.Sample) {
	th := b.thread(s.Origin)
	t := b.time(s.Time)
	if len(s.Kernel) > 0 {
		b.loadKernel()
	}
	th.track().AddSample(t, b.stack(th.process, s), th.spend(t, time.Duration(s.Period)))
	b.samples++
}

func (b *Builder) stack(proc *process, s *perfevent.Sample) profile.Stack {
	b.frames = appendFrames(b.frames[:0], proc.plausible(s.User, len(s.Kernel) > 0), b.user)
	b.frames = appendFrames(b.frames, s.Kernel, b.kernel)
	return proc.InternStack(b.frames)
}

// appendFrames turns part of a callchain root first.
func appendFrames(frames []frame.Frame, leafFirst []uint64, c profile.Category) []frame.Frame {
	for i := len(leafFirst) - 1; i > 0; i-- {
		frames = append(frames, frame.ReturnAddress(leafFirst[i]).WithCategory(c))
	}
	if len(leafFirst) > 0 {
		frames = append(frames, frame.InstructionPointer(leafFirst[0]).WithCategory(c))
	}
	return frames
}

func (b *Builder) loadKernel() {
	if b.options.Kernel == nil {
		return
	}
	libraries, err := b.options.Kernel()
	if b.options.Kernel = nil; err != nil {
		b.options.Warn(fmt.Sprintf("kernel functions will have no names: %v", err))
	}
	for _, info := range libraries {
		b.profile.AddKernelLibrary(info)
	}
}

// Lost marks where records are missing.
func (b *Builder) Lost(l *perfevent.Lost) {
	b.lost += l.Count
	if b.root == nil {
		return
	}
	lostEvents := b.profile.InternMarkerType(profile.MarkerSchema{
		Name:        "LostEvents",
		Description: "The kernel dropped events shortly before this moment, on any of the threads.",
		Fields:      []profile.Field{{Key: "count", Label: "Events", Format: profile.FormatInteger}},
		Display:     []profile.Location{profile.InMarkerChart, profile.InMarkerTable, profile.InTimeline},
		TableLabel:  "{marker.data.count} events lost",
	})
	b.root.track().AddMarker(profile.Marker{Name: "Lost events", Timing: profile.Instant(b.time(l.Time)), Type: lostEvents}, profile.Number(l.Count))
}

// Finish names the frames and returns the profile, which ends at the given time.
// The Builder must not be used again.
func (b *Builder) Finish(end int64) *profile.Profile {
	p := b.profile
	if b.samples == 0 && b.root != nil {
		b.root.track()
	}
	p.SetTimeRange(0, b.time(end))
	p.AddInfo(profile.Info{Section: "Recording", Label: "Lost events", Format: profile.FormatInteger, Value: profile.Number(b.lost)})
	b.binaries.symbolicate(p)
	return p
}

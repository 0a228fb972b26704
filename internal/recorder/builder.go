// Package recorder turns perf_event records into a profile.
package recorder

import (
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/perfevent"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// Options configure a Builder.
type Options struct {
	Profile profile.Options
	Epoch   int64 // Profile.Start on the clock of the records

	Kernel []library.LibraryInfo // with their symbols
	// VDSO is the image that the kernel maps into 64-bit processes, or nil.
	VDSO []byte
	// Arch is nil if stacks can only be taken as the kernel found them.
	Arch *unwind.Arch
	// ForPureGo says that little of each stack is copied, because the command is a
	// Go program, and not because the user asked.
	ForPureGo bool

	Preferences
}

// Preferences are the options that are up to the user.
type Preferences struct {
	Wall         bool // sample threads that are not running too
	SymbolDirs   []string
	BOLTOriginal string // the path of a binary as it was before llvm-bolt

	// Warn receives what the user should know, a line at a time, and Explain what
	// they may want to. Explain may be nil.
	Warn, Explain func(string)
}

// A Builder is the perfevent.Handler that builds a profile.
type Builder struct {
	options    Options
	profile    *profile.Profile
	categories struct{ user, kernel, jit, blocked, preempted profile.Category }

	processes map[int]*process // those that are running, by pid
	root      *thread          // the first one heard of, which carries our own markers
	binaries  binaries
	modules   []module // that the mappings of processes refer to
	jits      map[library.Handle]jitRegion
	bolt      *boltOriginal
	unwinder  unwind.Unwinder
	lost      uint64

	frames []frame.Frame // scratch space
}

// New returns a Builder of an empty profile.
func New(options Options) (*Builder, error) {
	p := profile.New(options.Profile)
	b := &Builder{
		options: options, profile: p, processes: map[int]*process{}, binaries: newBinaries(options),
		modules: []module{{}}, jits: map[library.Handle]jitRegion{}, unwinder: unwind.Unwinder{Arch: options.Arch},
	}
	c := &b.categories
	c.user, c.kernel, c.jit = p.InternCategory("User", profile.Yellow), p.InternCategory("Kernel", profile.Orange), p.InternCategory("JIT", profile.Green)
	if options.Wall {
		c.blocked, c.preempted = p.InternCategory("Blocked", profile.LightBlue), p.InternCategory("Preempted", profile.Purple)
	}
	for _, info := range options.Kernel {
		p.AddKernelLibrary(info)
	}
	if options.BOLTOriginal != "" {
		var err error
		if b.bolt, err = openBOLTOriginal(options.BOLTOriginal); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *Builder) time(t int64) time.Duration { return time.Duration(t - b.options.Epoch) }

// Sample adds a sample, or notes where a thread is about to wait.
func (b *Builder) Sample(s *perfevent.Sample) {
	th := b.thread(s.Origin)
	stack := b.stack(th.process, s)
	if t := b.time(s.Time); s.AtSwitch() {
		th.clock.leavingFrom = stack
	} else {
		th.track().AddSample(t, stack, th.clock.sample(t, time.Duration(s.Period)))
	}
}

// Lost marks where records are missing.
func (b *Builder) Lost(l *perfevent.Lost) {
	b.lost += l.Count
	b.doubtClocks()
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
	b.endAllWaits(b.time(end))
	if b.root != nil && !hasThreads(p) {
		b.root.track()
	}
	p.SetTimeRange(0, b.time(end))
	p.AddInfo(profile.Info{Section: "Recording", Label: "Lost events", Format: profile.FormatInteger, Value: profile.Number(b.lost)})
	b.symbolicate()
	return p
}

func hasThreads(p *profile.Profile) bool {
	for proc := range p.Processes() {
		for range proc.Threads() {
			return true
		}
	}
	return false
}

// Package recorder turns perf_event records into a profile, whether they come
// from the kernel or from a perf.data.
package recorder

import (
	"time"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// Options configure a Builder.
type Options struct {
	Profile profile.Options
	// Epoch is Profile.Start on the clock of the records. If it is 0, it is the
	// time of the first record.
	Epoch int64

	// Events are those that make samples. It may be empty if there is only a clock.
	Events []*perfevent.Event
	// Kernel returns the kernel and its modules. It is called when they are first
	// needed, with what perf said about their mappings, if anything.
	Kernel func([]perfevent.Mmap) []library.LibraryInfo
	// VDSO is the image that the kernel maps into 64-bit processes, or nil.
	VDSO []byte
	// Arch is nil if stacks can only be taken as the kernel found them.
	Arch *unwind.Arch
	// ForPureGo says that little of each stack is copied, because the command is a
	// Go program, and not because the user asked.
	ForPureGo bool
	// Past is nil while the processes are running, and /proc can be asked about them.
	Past *Past
	// UserOnly says that the kernel is not sampled.
	UserOnly bool
	// WithoutIdle leaves out the kernel's idle task.
	WithoutIdle bool
	// CommandLine returns the arguments of a running process. It may be nil.
	CommandLine func(pid int) []string
	// Warn takes the place of that of the Preferences.
	Warn func(Warning)

	Preferences
}

// Preferences are the options that are up to the user.
type Preferences struct {
	Wall         bool // sample threads that are not running too
	Paused       bool // take no samples until Resume
	Keep         Window
	SymbolDirs   []string
	Debuginfod   bool
	BOLTOriginal string // the path of a binary as it was before llvm-bolt

	// Warn receives what the user should know, a line at a time, and Explain what
	// they may want to. Explain may be nil. Any goroutine may call them.
	Warn, Explain func(string)
}

// A Builder is the perfevent.Handler that builds a profile.
//
// It follows processes and their code itself, and puts samples into a segment,
// which is a profile of a stretch of time. So it can hand out what it has, or
// drop the oldest, and carry on.
type Builder struct {
	options Options

	processes map[int]*process // those that are running, by pid
	root      *thread          // the first one heard of
	kernel    kernel
	binaries  binaries
	bolt      *boltOriginal
	unwinder  unwind.Unwinder
	serials   uint64 // counts whatever needs a number of its own

	current *segment
	sealed  []*segment // oldest first
	history history
	latest  time.Duration // of any sample
	swept   time.Duration // when binaries last were

	incomplete bool          // any record may be missing, without a word
	wholeUntil time.Duration // what latest was when that began

	scratch stack
}

// New returns a Builder of an empty profile.
func New(options Options) (*Builder, error) {
	options.Profile = profile.New(options.Profile).Options() // with the defaults
	if options.Warn == nil {
		options.Warn = func(w Warning) { options.Preferences.Warn(w.Text) }
	}
	b := &Builder{options: options, processes: map[int]*process{}, unwinder: unwind.Unwinder{Arch: options.Arch}}
	b.binaries = binaries{options: &b.options, byID: map[fileID]*binary{}}
	if b.current = b.newSegment(0); !options.Paused {
		b.history.resume(0)
	}
	if options.BOLTOriginal != "" {
		var err error
		if b.bolt, err = openBOLTOriginal(options.BOLTOriginal); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *Builder) serial() uint64 {
	b.serials++
	return b.serials
}

// time counts from the epoch. The records that perf makes up have no time, and come first.
func (b *Builder) time(t int64) time.Duration {
	if t <= 0 {
		return 0
	}
	if b.options.Epoch == 0 {
		b.options.Epoch = t
	}
	return time.Duration(t - b.options.Epoch)
}

// Sample adds a sample, or notes where a thread is about to wait.
func (b *Builder) Sample(s *perfevent.Sample) {
	if !s.Event.Samples() || s.Waking() || s.PID == 0 && b.options.WithoutIdle {
		return
	}
	th, t := b.thread(s.Origin), b.time(s.Time)
	if s.AtSwitch() {
		b.unwind(&th.clock.leavingFrom, th.process, s)
		return
	}
	if b.Paused() {
		return
	}
	b.advance(t)
	b.latest = max(b.latest, t)
	track, stack := b.track(th, s.Event), b.stack(th.process, s)
	var cpu time.Duration
	weight := 1.0
	if s.Event.Uneven() {
		weight = float64(s.Period)
	} else if interval := s.Event.Interval(); interval > 0 && b.keepsTime(s.Event) {
		cpu = th.clock.sample(t, interval)
	}
	track.AddWeightedSample(t, stack, cpu, weight)
}

// keepsTime is true for one event at most, as a thread's CPU time can be spent only once.
func (b *Builder) keepsTime(event *perfevent.Event) bool {
	for _, e := range b.options.Events {
		if e.Interval() > 0 {
			return e == event
		}
	}
	return true
}

// Lost notes where records are missing.
func (b *Builder) Lost(l *perfevent.Lost) {
	b.history.losses = append(b.history.losses, loss{b.time(l.Time), l.Count, !l.HadRoom})
	b.doubtClocks()
}

// Incomplete notes that the records of some CPUs may be missing from here on.
func (b *Builder) Incomplete() { b.incomplete, b.wholeUntil = true, b.latest }

package recorder

import (
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/tables"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// A segment is the samples of a stretch of time. Processes, threads and libraries
// enter it at their first sample, so the many that never run for a whole interval
// leave no empty tracks. Once it is sealed, only Snapshots touch its profile.
type segment struct {
	*profile.Profile
	serial     uint64
	start, end time.Duration // end is set when it is sealed
	bytes      int64         // as Window counts them

	processes map[trackKey[process]]*profile.Process
	threads   map[trackKey[thread]]*profile.Thread
	modules   []*module
	// stacker interns the stacks. They hold no addresses that any process has mapped.
	stacker *profile.Process

	// chains remembers which of stacks a callchain has led to.
	chains tables.Memo
	stacks []profile.Stack
	frames []frame.Frame // scratch space
}

// A trackKey has an event only if there are several.
type trackKey[T any] struct {
	of    *T
	event *perfevent.Event
}

func (b *Builder) newSegment(start time.Duration) *segment {
	return &segment{
		Profile: profile.New(b.options.Profile), serial: b.serial(), start: start,
		processes: map[trackKey[process]]*profile.Process{}, threads: map[trackKey[thread]]*profile.Thread{},
	}
}

// seal starts a new segment at t.
func (b *Builder) seal(t time.Duration) {
	b.endAllWaits(t)
	s := b.current
	if s.end, s.chains, s.stacks = t, (tables.Memo{}), nil; len(s.threads) > 0 {
		b.sealed = append(b.sealed, s)
	}
	b.current = b.newSegment(t)
}

// track returns the track of a thread's samples of an event, which may be nil for the only one.
func (b *Builder) track(th *thread, event *perfevent.Event) *profile.Thread {
	s := b.current
	if len(b.options.Events) == 0 || len(b.options.Events) == 1 && b.options.Events[0].Interval() > 0 {
		event = nil
	}
	key := trackKey[thread]{th, event}
	if track := s.threads[key]; track != nil {
		return track
	}
	proc := th.process
	added := s.processes[trackKey[process]{proc, event}]
	if added == nil {
		added = s.AddProcess(proc.name, proc.pid, proc.start)
		if language := b.language(proc); language != "" {
			added.SetLabel(library.LanguageLabel, string(language))
		}
		if event != nil {
			measure.Measure{Type: event.Name, Unit: measure.Samples.Unit}.Label(added)
		}
		s.processes[trackKey[process]{proc, event}], s.stacker = added, added
	}
	th.lastSegment, proc.lastSegment = s.serial, s.serial
	s.threads[key] = added.AddThread(th.name, th.tid, th.start)
	return s.threads[key]
}

// A category is one that the frames of a recording can have.
type category struct {
	name  string
	color profile.Color
}

var (
	userCategory      = category{"User", profile.Yellow}
	kernelCategory    = category{"Kernel", profile.Orange}
	jitCategory       = category{"JIT", profile.Green}
	blockedCategory   = category{"Blocked", profile.LightBlue}
	preemptedCategory = category{"Preempted", profile.Purple}
)

func (s *segment) category(c category) profile.Category { return s.InternCategory(c.name, c.color) }

func (s *segment) label(name string, c category) frame.Frame {
	return frame.Label(s.InternString(name)).WithCategory(s.category(c))
}

// truncated is the root of a stack whose real root was not reached.
const truncated = "[truncated]"

// intern needs a track in the segment.
func (s *segment) intern(stack *stack) profile.Stack {
	frames := s.frames[:0]
	if stack.truncated {
		frames = append(frames, s.label(truncated, userCategory))
	}
	for _, p := range stack.places {
		frames = append(frames, s.frame(p))
	}
	s.frames = frames
	return s.stacker.InternStack(frames)
}

func (s *segment) frame(p place) frame.Frame {
	m := p.module
	switch m {
	case nil:
		return frame.AdjustedReturnAddress(p.address)
	case gap:
		return s.label("[missing callers]", userCategory)
	case unknownKernelCode:
		return frame.AdjustedReturnAddress(p.address).WithCategory(s.category(kernelCategory))
	}
	if m.segment != s.serial {
		m.segment, m.handle, s.modules = s.serial, s.InternLibrary(m.info), append(s.modules, m)
		s.SetLibraryCategory(m.handle, s.category(m.category))
	}
	return frame.RelativeAddressFromAdjustedReturnAddress(m.handle, uint32(p.address))
}

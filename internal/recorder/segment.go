package recorder

import (
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/recorder/code"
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
	frames    *code.Frames
	// stacker interns the stacks. They hold no addresses that any process has mapped.
	stacker *profile.Process

	// chains remembers which of stacks a callchain has led to.
	chains  tables.Memo
	stacks  []profile.Stack
	scratch []frame.Frame
}

// A trackKey has an event only if there are several.
type trackKey[T any] struct {
	of    *T
	event *perfevent.Event
}

func newSegment(o profile.Options, serial uint64, start time.Duration) *segment {
	p := profile.New(o)
	return &segment{
		Profile: p, serial: serial, start: start, frames: code.NewFrames(p),
		processes: map[trackKey[process]]*profile.Process{}, threads: map[trackKey[thread]]*profile.Thread{},
	}
}

func (s *segment) seal(t time.Duration) { s.end, s.chains, s.stacks = t, tables.Memo{}, nil }

func (s *segment) isEmpty() bool { return len(s.threads) == 0 }

func (s *segment) count(stack *code.Stack) { s.bytes += 16 + 8*int64(len(stack.Places)) }

func (s *segment) track(th *thread, event *perfevent.Event) *profile.Thread {
	key := trackKey[thread]{th, event}
	if track := s.threads[key]; track != nil {
		return track
	}
	proc := th.process
	added := s.processes[trackKey[process]{proc, event}]
	if added == nil {
		added = s.AddProcess(proc.name, proc.pid, proc.start)
		if proc.lastSegment == 0 {
			proc.language = proc.space.Language()
		}
		if proc.language != "" {
			added.SetLabel(library.LanguageLabel, string(proc.language))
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

// intern needs a track in the segment.
func (s *segment) intern(stack *code.Stack) profile.Stack {
	s.scratch = s.frames.Append(s.scratch[:0], stack)
	return s.stacker.InternStack(s.scratch)
}

// waitStack never falls back on the thread's last sample: that is where it ran,
// not where it stopped.
func (s *segment) waitStack(c *clock) profile.Stack {
	name, category, color := "blocked", "Blocked", profile.LightBlue
	if c.state == preempted {
		name, category, color = "preempted", "Preempted", profile.Purple
	}
	if len(c.waitingIn.Places) == 0 {
		return s.stacker.ExtendStack(profile.Stack{}, frame.Label(s.InternString(name)).WithCategory(s.InternCategory(category, color)))
	}
	callers, leaf := s.SplitStack(s.intern(&c.waitingIn))
	return s.stacker.ExtendStack(callers, leaf.WithCategory(s.InternCategory(category, color)))
}

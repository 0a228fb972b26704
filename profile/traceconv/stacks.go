package traceconv

import (
	"math"
	"slices"
	"strings"

	"golang.org/x/exp/trace"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/profile"
)

type stack struct {
	profile.Stack
	root          string // the function that the goroutine started in, if the stack shows it
	onSystemStack bool
}

// stacks interns those of a trace.
type stacks struct {
	p             *profile.Profile
	proc          *profile.Process
	user, runtime profile.Category

	known   map[trace.Stack]stack
	starts  map[string]bool // functions in which a goroutine has started
	frames  map[trace.StackFrame]frame.Frame
	scratch []frame.Frame
}

func newStacks(p *profile.Profile, proc *profile.Process) *stacks {
	return &stacks{
		p: p, proc: proc, user: p.InternCategory("Go", profile.Yellow), runtime: p.InternCategory("Go runtime", profile.Orange),
		known: map[trace.Stack]stack{}, starts: map[string]bool{"main.main": true}, frames: map[trace.StackFrame]frame.Frame{},
	}
}

// forget lets go of the last part of the trace, which its stacks would keep in memory.
func (s *stacks) forget() { clear(s.known) }

// The runtime cuts stacks off at these depths. Of an event's 128 frames, a few are its own.
const sampleDepth, eventDepth = 64, 120

func (s *stacks) ofEvent(from trace.Stack) stack { return s.intern(from, eventDepth) }

func (s *stacks) intern(from trace.Stack, cutAt int) stack {
	found, ok := s.known[from]
	if ok || from == trace.NoStack {
		return found
	}
	frames, reachesExit := s.scratch[:0], false
	for f := range from.Frames() {
		// Only CPU samples have these two.
		if f.Func == "runtime.goexit" || f.Func == "runtime.main" && found.root == "main.main" {
			reachesExit = true
			continue
		}
		frames, found.root = append(frames, s.frame(f)), f.Func
	}
	if found.onSystemStack = !reachesExit; !reachesExit && len(frames) >= cutAt && !s.starts[found.root] {
		frames, found.root = append(frames, s.frame(trace.StackFrame{Func: "[truncated]"})), ""
	} else if len(frames) == 1 && cutAt == eventDepth { // as when a goroutine is created
		s.starts[found.root] = true
	}
	slices.Reverse(frames)
	found.Stack, s.scratch = s.proc.InternStack(frames), frames
	s.known[from] = found
	return found
}

func (s *stacks) frame(f trace.StackFrame) frame.Frame {
	found, ok := s.frames[f]
	if !ok {
		found = s.p.InternFrame(profile.FrameInfo{Function: f.Func, File: f.File, Line: int(min(f.Line, math.MaxInt32)), Category: s.user})
		if strings.HasPrefix(f.Func, "runtime.") || strings.HasPrefix(f.Func, "internal/") {
			found = found.WithCategory(s.runtime)
		}
		s.frames[f] = found
	}
	return found
}

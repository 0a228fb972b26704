package recorder

import (
	"cmp"
	"slices"
	"time"

	"github.com/fxprof/fxprof/internal/recorder/code"
	"github.com/fxprof/fxprof/profile"
)

// A Snapshot is what a Builder had at one moment. Making one is quick. The work is
// in Result, which another goroutine can do while the Builder carries on, as long
// as the Results of one Builder are made one at a time, in order.
type Snapshot struct {
	// Running has the processes that had not ended by the last Snapshot.
	Running []Survivor

	options      Options
	segments     []*segment
	tracks       []trackLife
	code         *code.Catalog
	epoch        epoch
	history      history
	end          time.Duration
	root         thread // for a profile without samples
	rootPID      int
	ownsSegments bool // no other Snapshot will need the segments
}

// A trackLife is the latest news of a process or a thread of some segment.
type trackLife struct {
	life
	track interface {
		SetName(string)
		SetEnd(time.Duration)
	}
}

func newSnapshot(b *Builder, end time.Duration) *Snapshot {
	s := &Snapshot{options: b.options, segments: slices.Clone(b.store.sealed), code: b.code, epoch: b.epoch, history: b.store.history.clone(), end: end}
	if root := b.tasks.root; root != nil {
		s.root, s.rootPID = thread{life: root.life, tid: root.tid}, root.process.pid
	}
	for _, segment := range s.segments {
		// Merge joins the pieces of a track by name, until one has ended.
		news := func(l life) life {
			l.ended = l.ended && l.lastSegment == segment.serial
			return l
		}
		for key, track := range segment.processes {
			l := news(key.of.life)
			if key.event != nil && len(b.options.Events) > 1 {
				l.name += " (" + key.event.Name + ")"
			}
			s.tracks = append(s.tracks, trackLife{l, track})
		}
		for key, track := range segment.threads {
			s.tracks = append(s.tracks, trackLife{news(key.of.life), track})
		}
	}
	return s
}

// A Result is a profile with its names.
type Result struct {
	Profile *profile.Profile
	Lost    uint64 // events of any kind
	// Overflowed says that some were lost because we did not keep up.
	Overflowed bool
	// Stacks counts the samples that have one, and CutStacks those that lack their root.
	Stacks, CutStacks int64
}

// Empty reports whether the Snapshot has no samples.
func (s *Snapshot) Empty() bool { return len(s.segments) == 0 }

// Result makes the profile.
func (s *Snapshot) Result() Result {
	for _, t := range s.tracks {
		t.track.SetName(t.name)
		if t.ended {
			t.track.SetEnd(t.end)
		}
	}
	var modules []*code.Module
	for _, segment := range s.segments {
		modules = append(modules, segment.frames.Modules()...)
	}
	p := s.code.Name(s.join(), modules, int64(s.epoch))
	threads := slices.Collect(p.Threads())
	if len(threads) == 0 {
		name := cmp.Or(s.root.name, s.options.Profile.Product)
		threads = append(threads, p.AddProcess(name, s.rootPID, s.root.start).AddThread(name, s.root.tid, s.root.start))
	}
	first := max(slices.IndexFunc(threads, (*profile.Thread).IsMain), 0)
	lost := s.history.mark(p, threads[first], s.end)
	p.SetTimeRange(s.history.since, max(s.end, s.history.since))
	showBusiest(threads, threads[first])
	return Result{Profile: p, Lost: lost, Overflowed: slices.ContainsFunc(s.history.losses, func(l loss) bool { return l.overflow })}
}

func (s *Snapshot) join() *profile.Profile {
	p, rest := profile.New(s.options.Profile), s.segments
	if s.ownsSegments && len(rest) > 0 {
		p, rest = rest[0].Profile, rest[1:]
	}
	for _, segment := range rest {
		p.Merge(segment.Profile)
	}
	if len(s.segments) > 0 && s.segments[0].start < s.history.since {
		p = p.Cut(profile.Selection{Start: s.history.since})
		p = p.Cut(profile.Selection{
			Process: func(proc *profile.Process) bool { return slices.Collect(proc.Threads()) != nil },
			Thread:  func(th *profile.Thread) bool { return th.SampleCount() > 0 },
		})
	}
	return p
}

// showBusiest chooses among many tracks. The viewer would do much the same, but
// it would hide the one with our markers.
func showBusiest(threads []*profile.Thread, marked *profile.Thread) {
	const shown = 15
	if len(threads) <= shown {
		return
	}
	slices.SortStableFunc(threads, func(a, b *profile.Thread) int { return cmp.Compare(b.SampleCount(), a.SampleCount()) })
	for _, th := range threads[:shown] {
		th.SetVisibility(profile.Visible)
	}
	for range marked.Markers() {
		marked.SetVisibility(profile.Visible)
	}
	threads[0].SetVisibility(profile.Selected)
}

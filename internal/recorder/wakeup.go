package recorder

import (
	"time"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/profile"
)

// longWait is the shortest one that says who ended it.
const longWait = time.Millisecond

var wakeupSchema = profile.MarkerSchema{
	Name:        "Wakeup",
	Description: "The thread waited until another one woke it. The stack is that of the other thread.",
	Fields: []profile.Field{
		{Key: "waker", Label: "Woken by", Format: profile.FormatUniqueString},
		{Key: "pid", Label: "Its process", Format: profile.FormatPID},
		{Key: "tid", Label: "Its thread", Format: profile.FormatTID},
		{Key: "reason", Label: "Reason", Format: profile.FormatUniqueString},
	},
	ChartLabel: "{marker.data.reason}: woken by {marker.data.waker}",
	TableLabel: "{marker.data.reason}: woken by {marker.data.waker}",
}

// wake handles the sample of a thread that is waking another. From then on, the
// other one waits only for a CPU.
func (b *Builder) wake(s *perfevent.Sample) {
	woken := b.tasks.byTID[s.Woken]
	if woken == nil || woken.clock.state != blocked {
		return // it is not recorded, has yet to stop, or this is the sample's second copy
	}
	t := b.epoch.since(s.Time)
	b.timeline.account(woken, t)
	if b.options.Wall && !b.Paused() && !s.InInterrupt && t-woken.wait.start >= longWait {
		b.markWakeup(woken, t, s)
	}
	woken.clock.change(t, preempted)
}

func (b *Builder) markWakeup(woken *thread, t time.Duration, s *perfevent.Sample) {
	track, segment := b.timeline.track(woken, b.measures.timer), b.store.current
	start := min(max(woken.wait.start, b.store.sampledSince()), t)
	marker := profile.Marker{Name: wakeupSchema.Name, Timing: profile.Interval(start, t), Type: segment.wakeupType()}
	name := "a thread that is not recorded"
	if waker := b.tasks.running(s.PID, s.TID); waker != nil {
		name = waker.name
		marker.Stack, _ = b.stacks.intern(segment, waker.process, s)
	}
	track.AddMarker(marker, profile.Text(name), profile.Number(s.PID), profile.Number(s.TID), profile.Text(string(woken.wait.reason(blocked))))
}

func (s *segment) wakeupType() profile.MarkerType {
	if s.wakeups == (profile.MarkerType{}) {
		s.wakeups = s.InternMarkerType(wakeupSchema)
	}
	return s.wakeups
}

package recorder

import (
	"strings"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/recorder/code"
	"github.com/fxprof/fxprof/profile"
)

// A Builder is the perfevent.Handler that builds a profile.
type Builder struct {
	options  Options
	epoch    epoch
	code     *code.Catalog
	tasks    tasks
	store    store
	stacks   stacks
	timeline timeline
}

// New returns a Builder of an empty profile of what runs on a host.
func New(host code.Host, o Options) (*Builder, error) {
	o.Profile = profile.New(o.Profile).Options() // with the defaults
	if o.Warn == nil {
		o.Warn = func(Warning) {}
	}
	catalog, err := code.New(code.Options{
		Host: host, Arch: o.Arch, SymbolDirs: o.SymbolDirs, Debuginfod: o.Debuginfod, BOLTOriginal: o.BOLTOriginal,
		Warn: func(w code.Warning) { o.Warn(warningOfCode(w)) }, Explain: o.Explain,
	})
	if err != nil {
		return nil, err
	}
	b := &Builder{options: o, epoch: epoch(o.Epoch), code: catalog}
	b.tasks = tasks{epoch: &b.epoch, code: catalog, processes: map[int]*process{}}
	b.store = newStore(o)
	b.stacks = stacks{watchForC: o.ForPureGo, warn: o.Warn}
	b.timeline = timeline{tasks: &b.tasks, store: &b.store, events: o.Events, interval: o.Profile.Interval, wall: o.Wall}
	return b, nil
}

// Sample adds a sample, or notes where a thread is about to wait.
func (b *Builder) Sample(s *perfevent.Sample) {
	if !s.Event.Samples() || s.Waking() || s.PID == 0 && b.options.WithoutIdle {
		return
	}
	th, t := b.tasks.thread(s.Origin), b.epoch.since(s.Time)
	switch {
	case s.AtSwitch():
		b.stacks.unwind(&th.clock.leavingFrom, th.process, s)
	case !b.Paused():
		b.timeline.advance(t)
		track := b.timeline.track(th, s.Event)
		b.timeline.addSample(th, track, t, s, b.stacks.intern(b.store.current, th.process, s))
	}
}

// Switch follows a thread on or off its CPU.
func (b *Builder) Switch(s *perfevent.Switch) {
	// A thread's last switch may come after its exit, and must not bring it back.
	th := b.tasks.running(s.PID, s.TID)
	if th == nil {
		return
	}
	if t := b.epoch.since(s.Time); s.Out {
		th.clock.leave(t, s.Preempted)
	} else {
		b.timeline.addWait(th, t)
		th.clock.enter(t)
	}
}

// Mmap maps a library or a region of JIT code.
func (b *Builder) Mmap(m *perfevent.Mmap) {
	if m.Kernel {
		b.code.MapKernel(m)
		return
	}
	const longestComm = 15 // the kernel cuts a thread's name there
	th := b.tasks.thread(m.Origin)
	file := th.process.space.Map(m)
	if len(th.name) == longestComm && strings.HasPrefix(file, th.name) {
		th.rename(file)
	}
}

// Fork starts a thread, and a process too if it is the first.
func (b *Builder) Fork(t *perfevent.Task) { b.tasks.fork(t) }

// Exit ends a thread, and its process too if it is the last.
func (b *Builder) Exit(t *perfevent.Task) { b.tasks.exit(t.Origin) }

// Comm renames a thread. An exec leaves nothing of the process but its pid.
func (b *Builder) Comm(c *perfevent.Comm) {
	if c.Exec {
		b.tasks.exec(c.Origin, c.Name)
	} else {
		b.tasks.thread(c.Origin).rename(c.Name)
	}
}

// Lost notes where records are missing.
func (b *Builder) Lost(l *perfevent.Lost) {
	b.store.losses = append(b.store.losses, loss{time: b.epoch.since(l.Time), count: l.Count, overflow: !l.HadRoom})
	for th := range b.tasks.threads() {
		th.clock.doubt()
	}
}

package recorder

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fxprof/fxprof/internal/fileio/escape"
	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/perf/procfs"
	"github.com/fxprof/fxprof/internal/recorder/code"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/profile"
)

// drainEvery bounds how long a mapped file has in which to be deleted before we open it.
const drainEvery = 20 * time.Millisecond

// Config says how to record.
type Config struct {
	Interval time.Duration
	Unwind   Unwind
	Preferences
}

// A Recording is a process that is being sampled. Call Run next. Any goroutine
// may use the controls, which take effect at once, and do nothing after Run.
type Recording struct {
	mu       sync.Mutex
	session  *perfevent.Session
	builder  *Builder
	err      error // ends the recording
	ended    bool
	stepBack func() // from runAhead
}

// Start starts cmd and records it from its first instruction.
// If it fails, nothing has run.
func Start(c Config, cmd *exec.Cmd) (*Recording, error) {
	return begin(c, cmd.Path, cmd.Args, func(r *Recording) error { return r.session.Start(cmd) })
}

// Attach records a running process.
func Attach(c Config, pid int) (*Recording, error) {
	return begin(c, procfs.Path(pid, "exe"), procfs.CommandLine(pid), func(r *Recording) error {
		if err := r.session.Attach(pid); err != nil {
			return err
		}
		return r.catchUp(pid)
	})
}

func begin(c Config, executable string, args []string, connect func(*Recording) error) (*Recording, error) {
	arch := unwind.Archs[runtime.GOARCH]
	if arch == nil {
		return nil, fmt.Errorf("recording needs amd64 or arm64, and this is %s", runtime.GOARCH)
	}
	stackSize, forPureGo := c.Unwind.StackSize(executable)
	session, err := perfevent.NewSession(perfevent.Config{Interval: c.Interval, Registers: arch.PerfMask, StackSize: stackSize, AtSwitches: c.Wall})
	if err != nil {
		return nil, err
	}
	options := Options{
		Profile:   profile.Options{Interval: c.Interval, CommandLine: escape.ShellWords(args...)},
		ForPureGo: forPureGo, UserOnly: session.WhyNoKernel() != "", Preferences: c.Preferences,
		Warn: func(w Warning) { c.Warn(w.Text) },
	}
	if len(args) > 0 {
		options.Profile.Product = filepath.Base(args[0])
	}
	release, _ := code.Uname()
	options.Profile.OS, options.Profile.LogicalCPUs = "Linux "+release, runtime.NumCPU()
	if why := session.WhyNoKernel(); why != "" && c.Wall {
		c.Warn(`recording without kernel stacks, and with a plain "blocked" frame for the stacks of waiting threads: ` + why)
	} else if why != "" {
		c.Warn("recording without kernel stacks: " + why)
	}
	options.Profile.Start, options.Epoch = time.Now(), perfevent.Now()
	r := &Recording{session: session}
	if r.builder, err = NewLive(options); err == nil {
		session.Handler = r.builder
		err = connect(r)
	}
	if err != nil {
		session.Close()
		return nil, err
	}
	r.stepBack = runAhead() // only now, or the command would inherit it
	if c.Paused {
		session.Pause()
	}
	return r, nil
}

// catchUp tells the builder what happened before we attached. The events are
// already open, so whatever changes meanwhile is in the rings as well.
func (r *Recording) catchUp(pid int) error {
	epoch := r.builder.options.Epoch
	for _, tid := range procfs.Threads(pid) {
		origin := perfevent.Origin{PID: pid, TID: tid, Time: epoch}
		r.builder.Comm(&perfevent.Comm{Origin: origin, Name: procfs.ThreadName(pid, tid)})
		r.builder.Switch(&perfevent.Switch{Origin: origin, Out: true}) // until it shows that it runs
	}
	mappings, err := procfs.Mappings(pid)
	// The executable goes first, as it did when the process started.
	executable, _ := os.Readlink(procfs.Path(pid, "exe"))
	if i := slices.IndexFunc(mappings, func(m procfs.Mapping) bool { return m.Path == executable }); i > 0 {
		mappings[0], mappings[i] = mappings[i], mappings[0]
	}
	for _, m := range mappings {
		origin := perfevent.Origin{PID: pid, TID: pid, Time: perfevent.Now()}
		r.builder.Mmap(&perfevent.Mmap{Origin: origin, Start: m.Start, End: m.End, Offset: m.Offset, Inode: m.Inode, Path: m.Path})
	}
	return err
}

// control calls act once the builder has had the records up to now.
func (r *Recording) control(act func(now int64)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := perfevent.Now(); !r.ended {
		r.err = r.session.Drain(now)
		r.ended = r.err != nil
		act(now)
	}
}

// Pause stops the sampling, and goes on following threads and libraries.
func (r *Recording) Pause() {
	r.control(func(now int64) {
		r.builder.Pause(now)
		r.session.Pause()
	})
}

// Resume starts the sampling. It returns the number of the new section, or 0 if it was not paused.
func (r *Recording) Resume() (section int) {
	r.control(func(now int64) {
		if r.builder.Paused() {
			r.session.Resume()
			section = r.builder.Resume(now)
		}
	})
	return section
}

// Discard drops what has been sampled.
func (r *Recording) Discard() { r.control(r.builder.Discard) }

// Snapshot returns what has been sampled, or nil after Run.
func (r *Recording) Snapshot() (s *Snapshot) {
	r.control(func(now int64) { s = r.builder.Snapshot(now) })
	return s
}

// runAhead puts us before the threads that we sample, if that is allowed, until
// undo is called. It takes all our threads, as draining waits for the garbage collector's.
func runAhead() (undo func()) {
	set := func(nice int) {
		for _, tid := range procfs.Threads(os.Getpid()) {
			unix.Setpriority(unix.PRIO_PROCESS, tid, nice)
		}
	}
	const highest = -20
	inverted, err := unix.Getpriority(unix.PRIO_PROCESS, 0) // the system call gives 20 - nice
	if err != nil {
		return func() {}
	}
	set(highest)
	return func() { set(20 - inverted) }
}

func (r *Recording) drain(ctx context.Context) {
	for going := true; going; {
		r.session.Wait(drainEvery)
		going = false
		r.control(func(now int64) {
			going = ctx.Err() == nil
			r.builder.Tick(now)
		})
	}
}

// Run records until ctx is done. The process runs on. Even with an error, the
// Snapshot holds what was recorded up to it.
func (r *Recording) Run(ctx context.Context) (*Snapshot, error) {
	woken := make(chan struct{})
	stopWaking := context.AfterFunc(ctx, func() {
		r.session.Wake()
		close(woken)
	})
	r.drain(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	end := perfevent.Now()
	if r.ended = true; r.err == nil {
		r.err = r.session.Stop()
	}
	if !stopWaking() {
		<-woken
	}
	r.session.Close()
	r.stepBack()
	if n := r.session.Throttled; n > 0 {
		r.builder.options.Preferences.Warn(fmt.Sprintf("the kernel paused sampling %d times because the rate is too high for it: lower --rate", n))
	}
	return r.builder.Finish(end), r.err
}

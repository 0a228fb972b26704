package live

import (
	"cmp"
	"runtime"
	runtimepprof "runtime/pprof"
	"sync"
	"time"

	pprof "github.com/google/pprof/profile"
)

// renewEvery bounds the memory of runtime/pprof, which keeps every stack until it is stopped.
const renewEvery = 10 * time.Minute

// cpuProfiler makes the runtime put samples into the trace. Its own output adds
// their labels and their rate.
var cpuProfiler sharedProfiler

// A sharedProfiler runs while a Recording or a FlightRecorder has a share of it.
//
// It only tries to start when one of those does. Whoever has the profiler then gives
// samples that do just as well, and may want it again after a pause of any length.
type sharedProfiler struct {
	mu     sync.Mutex
	shares map[*share]bool
	rate   int
	output *output // nil unless it is running
	timer  *time.Timer
}

// A share is one user's hold on the profiler.
type share struct {
	keepsOutput bool
	outputs     []*pprof.Profile
	period      time.Duration // that was asked for; 0 if the profiler is not ours
}

func (s *sharedProfiler) acquire(user *share, options Options) {
	if options.LeaveCPUProfiler {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.output == nil {
		s.rate = cmp.Or(options.CPURate, defaultRate)
		s.start()
	} else if user.keepsOutput { // which must not have the samples from before
		s.stop()
		s.start()
	}
	if s.output == nil {
		return
	}
	if s.shares == nil {
		s.shares = map[*share]bool{}
	}
	s.shares[user], user.period = true, time.Second/time.Duration(s.rate)
}

func (s *sharedProfiler) release(user *share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.shares[user] {
		return
	}
	if len(s.shares) > 1 && !user.keepsOutput {
		delete(s.shares, user)
		return
	}
	s.stop()
	delete(s.shares, user)
	if len(s.shares) > 0 {
		s.start()
	}
}

// periodOf may be called while the profiler runs.
func (s *sharedProfiler) periodOf(user *share) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return user.period
}

func (s *sharedProfiler) renew() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.output != nil {
		s.stop()
		s.start()
	}
}

func (s *sharedProfiler) start() {
	if s.rate != defaultRate {
		runtime.SetCPUProfileRate(s.rate) // the runtime then refuses the 100 that StartCPUProfile asks for
	}
	to := new(output)
	if runtimepprof.StartCPUProfile(to) == nil {
		s.output, s.timer = to, time.AfterFunc(renewEvery, s.renew)
	}
}

func (s *sharedProfiler) stop() {
	if s.output == nil {
		return
	}
	s.timer.Stop()
	if len(s.output.bytes()) == 0 { // otherwise the program has stopped it, and may be running its own
		runtimepprof.StopCPUProfile()
	}
	parsed, err := pprof.ParseData(s.output.bytes())
	s.output = nil
	if err != nil || parsed.Period <= 0 { // as under wasm, which has no profiler
		return
	}
	s.rate = int(time.Second / time.Duration(parsed.Period)) // the program may have set its own
	for user := range s.shares {
		user.period = time.Duration(parsed.Period)
		if user.keepsOutput {
			user.outputs = append(user.outputs, parsed)
		}
	}
}

// An output takes what runtime/pprof writes, which is nothing until the profiler is stopped.
type output struct {
	mu      sync.Mutex
	written []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.written = append(o.written, p...)
	return len(p), nil
}

func (o *output) bytes() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.written
}

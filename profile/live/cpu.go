package live

import (
	"io"
	"runtime/pprof"
	"sync"
	"time"
)

// renewEvery bounds the memory of runtime/pprof, which keeps every stack until it is stopped.
const renewEvery = 10 * time.Minute

// cpuProfiler runs for as long as a Recording or a FlightRecorder does. Its own
// output is of no use: it makes the runtime put samples into the trace.
var cpuProfiler sharedProfiler

type sharedProfiler struct {
	mu    sync.Mutex
	users int
	ours  bool // and not someone else's, whose samples do just as well
	timer *time.Timer
}

func (s *sharedProfiler) acquire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users++; !s.ours {
		s.start()
	}
}

func (s *sharedProfiler) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users--; s.users == 0 {
		s.stop()
	}
}

func (s *sharedProfiler) renew() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop(); s.users > 0 {
		s.start()
	}
}

func (s *sharedProfiler) start() {
	wait := renewEvery
	if s.ours = pprof.StartCPUProfile(io.Discard) == nil; !s.ours {
		wait = time.Second // to take over once the other has stopped
	}
	if s.timer == nil {
		s.timer = time.AfterFunc(wait, s.renew)
	}
	s.timer.Reset(wait)
}

func (s *sharedProfiler) stop() {
	if s.timer.Stop(); s.ours {
		pprof.StopCPUProfile()
	}
	s.ours = false
}

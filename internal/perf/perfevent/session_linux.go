package perfevent

import (
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A Session is a set of events, and the rings that their records arrive in.
// Its methods are for one goroutine, except Wait and Wake.
type Session struct {
	Decoder
	// Events are those of the Config, as the samples refer to them.
	Events []*Event

	sources  []source
	cpus     []int
	ringSize int
	rings    []*ring // one for each of cpus
	fds      []int   // of all events; the first ones own the rings
	pausable []int   // of the events that Pause stops
	// resumed says that those were enabled since the last Drain.
	resumed bool
	echoes  echoFilter // nil unless a thread may have an event twice
	poller  int
	waker   int
	closed  chan struct{}
}

// NewSession checks that the kernel grants the events. Go on with Start or one of
// the ways to attach, and set the Handler before the first Drain.
func NewSession(c Config) (*Session, error) {
	cpus, err := OnlineCPUs()
	if err != nil {
		return nil, err
	}
	base, err := c.baseAttr(len(cpus))
	if err != nil {
		return nil, err
	}
	sources, err := c.sources(base)
	if err != nil {
		return nil, err
	}
	s := &Session{Decoder: Decoder{Registers: c.Registers}, sources: sources, cpus: cpus, ringSize: c.ringSize(len(cpus)), closed: make(chan struct{})}
	for _, sampled := range sources[1 : 1+len(c.Events)] {
		s.Events = append(s.Events, sampled.Event)
	}
	s.poller, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("epoll_create: %w", err)
	}
	s.waker, err = unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err == nil {
		err = s.watch(s.waker)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("eventfd: %w", err)
	}
	return s, nil
}

// CPUs returns how many are sampled.
func (s *Session) CPUs() int { return len(s.cpus) }

// WhyNoKernel returns "" if samples have kernel stacks, and otherwise the reason.
func (s *Session) WhyNoKernel() string {
	if s.sources[0].attr.Bits&userOnly == 0 {
		return ""
	}
	return thisKernel().needs(kernelLevel)
}

// Wait returns when a ring is filling, when Wake is called, or after the timeout.
func (s *Session) Wait(timeout time.Duration) {
	var events [64]unix.EpollEvent
	unix.EpollWait(s.poller, events[:], int((timeout+time.Millisecond-1)/time.Millisecond)) // an interruption is one more early return
}

// Wake ends the current or the next Wait. It must not be called after Close.
func (s *Session) Wake() { unix.Write(s.waker, le.AppendUint64(nil, 1)) }

// Pause spares the threads the cost of sampling. A few samples may still come,
// as an exec switches its process's clock on.
func (s *Session) Pause() {
	s.resumed = false
	control(s.pausable, unix.PERF_EVENT_IOC_DISABLE)
}

// Resume undoes Pause.
func (s *Session) Resume() {
	s.resumed = true
	control(s.pausable, unix.PERF_EVENT_IOC_ENABLE)
}

// control reaches the copies that other threads have inherited too.
func control(fds []int, request uint) {
	for _, fd := range fds {
		unix.IoctlSetInt(fd, request, 0)
	}
}

// Drain gives the Handler the records up to a time that has passed, in order.
func (s *Session) Drain(until int64) error {
	if s.resumed { // a thread that was just starting may have copied a paused clock, and missed the call
		s.resumed = false
		control(s.pausable, unix.PERF_EVENT_IOC_ENABLE)
	}
	cursors := make([]*cursor, len(s.rings))
	for i, r := range s.rings {
		r.refresh()
		cursors[i] = &r.cursor
	}
	err := s.merge(cursors, until, func(c *cursor) error {
		if s.echoes != nil && s.echoes.isEcho(c) {
			return nil
		}
		return s.DecodeAs(c.record, c.event, c.stamp)
	})
	for _, r := range s.rings {
		r.release()
	}
	return err
}

// Stop ends the sampling and gives the Handler what is left.
func (s *Session) Stop() error {
	s.resumed = false
	control(s.fds, unix.PERF_EVENT_IOC_DISABLE)
	if err := s.Drain(math.MaxInt64); err != nil {
		return err
	}
	// The kernel reports a loss along with the next record, and there may have been none.
	var lost uint64
	for _, fd := range s.fds {
		var valueAndLost [16]byte
		if n, _ := unix.Read(fd, valueAndLost[:]); n == len(valueAndLost) {
			lost += le.Uint64(valueAndLost[8:])
		}
	}
	if lost > s.Lost {
		s.lose(&Lost{Time: Now(), Count: lost - s.Lost, HadRoom: !slices.ContainsFunc(s.rings, func(r *ring) bool { return r.filled })})
	}
	return nil
}

// Close frees the events. The threads run on.
func (s *Session) Close() {
	unmapAll(s.rings)
	closeAll(append(s.fds, s.poller, s.waker))
	close(s.closed)
}

package perfevent

import (
	"fmt"
	"math"
	"math/bits"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fxprof/fxprof/internal/bytescan"
)

// A Session is a set of events that sample some threads and all that those start.
// Its methods are for one goroutine, except Wake.
type Session struct {
	Decoder

	attr   *unix.PerfEventAttr
	config Config
	cpus   []int
	events []int   // file descriptors; the first ones own the rings
	rings  []*ring // one for each of cpus
	poller int
	waker  int
	closed chan struct{}

	// heard is not nil if a thread may have two events on a CPU. It then says which
	// one counts.
	heard map[threadOnCPU]uint64
}

type threadOnCPU struct {
	tid      int
	cpu      *cursor
	atSwitch bool
}

// NewSession checks that the kernel grants the event. Go on with Start or Attach,
// and set the Handler before the first Drain.
func NewSession(c Config) (*Session, error) {
	s := &Session{Decoder: Decoder{Registers: bits.OnesCount64(c.Registers)}, config: c, closed: make(chan struct{})}
	var err error
	if s.attr, err = c.attr(); err != nil {
		return nil, err
	}
	if s.cpus, err = OnlineCPUs(); err != nil {
		return nil, err
	}
	if s.poller, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, fmt.Errorf("epoll_create: %w", err)
	}
	if s.waker, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err == nil {
		err = s.watch(s.waker)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("eventfd: %w", err)
	}
	return s, nil
}

// WhyNoKernel returns "" if samples have kernel stacks, and otherwise the reason.
func (s *Session) WhyNoKernel() string {
	if s.attr.Bits&userOnly == 0 {
		return ""
	}
	paranoid, _ := sysctl("perf_event_paranoid")
	return fmt.Sprintf("kernel.perf_event_paranoid is %d, and they need 1 or less, or CAP_PERFMON", paranoid)
}

// watch is edge-triggered, because the event of a thread that has ended stays ready for good.
func (s *Session) watch(fd int) error {
	return unix.EpollCtl(s.poller, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET})
}

// open opens a thread's events on each CPU, all or none. An inherited event cannot
// have one ring for all CPUs. The errors of perf_event_open come back as they are.
func (s *Session) open(tid int) (err error) {
	var fds []int
	defer func() {
		if err != nil {
			closeAll(fds)
		} else {
			s.events = append(s.events, fds...)
		}
	}()
	attrs := []*unix.PerfEventAttr{s.attr}
	if s.config.AtSwitches && s.attr.Bits&userOnly == 0 {
		attrs = append(attrs, atSwitches(s.attr))
	}
	for _, attr := range attrs {
		for _, cpu := range s.cpus {
			fd, err := unix.PerfEventOpen(attr, tid, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
			if err != nil {
				return err
			}
			fds = append(fds, fd)
			if err := s.watch(fd); err != nil {
				return fmt.Errorf("epoll_ctl: %w", err)
			}
		}
	}
	owners, guests := s.events, fds
	if s.rings == nil {
		owners, guests = fds[:len(s.cpus)], fds[len(s.cpus):]
		if s.rings, err = mapRings(owners, s.config.ringSize()); err != nil {
			return err
		}
	}
	for i, fd := range guests {
		if err := unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, owners[i%len(s.cpus)]); err != nil {
			return fmt.Errorf("joining a perf ring: %w", err)
		}
	}
	return nil
}

// Now returns the time on the clock of the records.
func Now() int64 {
	var now unix.Timespec
	unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return now.Nano()
}

// Wait returns when a ring is filling, when Wake is called, or after the timeout.
func (s *Session) Wait(timeout time.Duration) {
	var events [64]unix.EpollEvent
	unix.EpollWait(s.poller, events[:], int((timeout+time.Millisecond-1)/time.Millisecond)) // an interruption is one more early return
}

// Wake ends the current or the next Wait. It must not be called after Close.
func (s *Session) Wake() { unix.Write(s.waker, le.AppendUint64(nil, 1)) }

// Drain gives the Handler the records up to now, in order.
func (s *Session) Drain() error { return s.drain(Now()) }

func (s *Session) drain(until int64) error {
	cursors := make([]*cursor, len(s.rings))
	for i, r := range s.rings {
		r.refresh()
		cursors[i] = &r.cursor
	}
	err := merge(cursors, until, func(c *cursor) error {
		if s.heard != nil && s.isEcho(c) {
			return nil
		}
		return s.Decode(c.record)
	})
	for _, r := range s.rings {
		r.release()
	}
	return err
}

// isEcho reports whether a record comes from a thread's second event.
func (s *Session) isEcho(c *cursor) bool {
	switch le.Uint32(c.record) {
	case recordLost:
		return false
	case recordExit: // the tid may come back with other events
		for _, r := range s.rings {
			delete(s.heard, threadOnCPU{c.stamp.TID, &r.cursor, false})
			delete(s.heard, threadOnCPU{c.stamp.TID, &r.cursor, true})
		}
		return false
	}
	period := bytescan.At(c.record, minimumSize)
	key := threadOnCPU{c.stamp.TID, c, le.Uint32(c.record) == recordSample && period.U64() == switchPeriod}
	if _, ok := s.heard[key]; !ok {
		s.heard[key] = c.stamp.event
	}
	return s.heard[key] != c.stamp.event
}

// Stop ends the sampling and gives the Handler what is left.
func (s *Session) Stop() error {
	for _, fd := range s.events {
		unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_DISABLE, 0)
	}
	if err := s.drain(math.MaxInt64); err != nil {
		return err
	}
	// The kernel reports a loss along with the next record, and there may have been none.
	var lost uint64
	for _, fd := range s.events {
		var valueAndLost [16]byte
		if n, _ := unix.Read(fd, valueAndLost[:]); n == len(valueAndLost) {
			lost += le.Uint64(valueAndLost[8:])
		}
	}
	if lost > s.Lost {
		s.lose(Now(), lost-s.Lost)
	}
	return nil
}

// Close frees the events. The threads run on.
func (s *Session) Close() {
	unmapAll(s.rings)
	closeAll(append(s.events, s.poller, s.waker))
	close(s.closed)
}

func closeAll(fds []int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}

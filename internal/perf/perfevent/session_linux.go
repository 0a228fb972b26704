package perfevent

import (
	"fmt"
	"math"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Session is a set of events that sample some threads and all that those start.
// Its methods are for one goroutine, except Wait and Wake.
type Session struct {
	Decoder

	attr    *unix.PerfEventAttr
	config  Config
	sources []source
	cpus    []int
	events  []int // file descriptors; the first ones own the rings
	clocks  []int // those of events that Pause stops
	// resumed says that the clocks were enabled since the last Drain.
	resumed bool
	rings   []*ring // one for each of cpus
	poller  int
	waker   int
	closed  chan struct{}

	// heard is not nil if a thread may have two events on a CPU. It then says which
	// one counts.
	heard map[threadOnCPU]uint64
}

type threadOnCPU struct {
	tid   int
	cpu   *cursor
	event *Event
}

// NewSession checks that the kernel grants the event. Go on with Start or Attach,
// and set the Handler before the first Drain.
func NewSession(c Config) (*Session, error) {
	s := &Session{Decoder: Decoder{Registers: c.Registers}, config: c, closed: make(chan struct{})}
	var err error
	if s.cpus, err = OnlineCPUs(); err != nil {
		return nil, err
	}
	if s.attr, err = c.attr(len(s.cpus)); err != nil {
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
	var fds, clocks []int
	defer func() {
		if err != nil {
			closeAll(fds)
		} else {
			s.events, s.clocks = append(s.events, fds...), append(s.clocks, clocks...)
		}
	}()
	if s.sources == nil {
		s.sources = s.config.sources(*s.attr)
	}
	for _, source := range s.sources {
		for _, cpu := range s.cpus {
			fd, err := unix.PerfEventOpen(&source.attr, tid, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
			if err != nil {
				return err
			}
			if fds = append(fds, fd); source.IsClock() {
				clocks = append(clocks, fd)
			}
			var id uint64 // x/sys has no ioctl that returns 64 bits
			if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.PERF_EVENT_IOC_ID, uintptr(unsafe.Pointer(&id))); errno != 0 {
				return fmt.Errorf("asking for a perf event's id: %w", errno)
			}
			s.AddEvent(source.Event, id)
			if err := s.watch(fd); err != nil {
				return fmt.Errorf("epoll_ctl: %w", err)
			}
		}
	}
	owners, guests := s.events, fds
	if s.rings == nil {
		owners, guests = fds[:len(s.cpus)], fds[len(s.cpus):]
		if s.rings, err = mapRings(owners, s.config.ringSize(len(s.cpus))); err != nil {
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

// Pause spares the threads the cost of sampling. A few samples may still come,
// as an exec switches its process's clock on.
func (s *Session) Pause() {
	s.resumed = false
	control(s.clocks, unix.PERF_EVENT_IOC_DISABLE)
}

// Resume undoes Pause.
func (s *Session) Resume() {
	s.resumed = true
	control(s.clocks, unix.PERF_EVENT_IOC_ENABLE)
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
		control(s.clocks, unix.PERF_EVENT_IOC_ENABLE)
	}
	cursors := make([]*cursor, len(s.rings))
	for i, r := range s.rings {
		r.refresh()
		cursors[i] = &r.cursor
	}
	err := s.merge(cursors, until, func(c *cursor) error {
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
			for _, source := range s.sources {
				delete(s.heard, threadOnCPU{c.stamp.TID, &r.cursor, source.Event})
			}
		}
		return false
	}
	key := threadOnCPU{c.stamp.TID, c, c.event}
	if _, ok := s.heard[key]; !ok {
		s.heard[key] = c.stamp.ID
	}
	return s.heard[key] != c.stamp.ID
}

// Stop ends the sampling and gives the Handler what is left.
func (s *Session) Stop() error {
	s.resumed = false
	control(s.events, unix.PERF_EVENT_IOC_DISABLE)
	if err := s.Drain(math.MaxInt64); err != nil {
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
		s.lose(&Lost{Time: Now(), Count: lost - s.Lost, HadRoom: !slices.ContainsFunc(s.rings, func(r *ring) bool { return r.filled })})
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

package perfevent

import (
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// open opens every source on each CPU, all or none. An inherited event cannot have
// one ring for all CPUs. The errors of perf_event_open come back as they are.
func (s *Session) open(sc scope) error {
	fds, err := s.openEvents(sc)
	if err == nil {
		err = s.joinRings(fds)
	}
	if err != nil {
		closeAll(fds)
		return err
	}
	for i, ofSource := range slices.Collect(slices.Chunk(fds, len(s.cpus))) {
		if s.sources[i].pausable {
			s.pausable = append(s.pausable, ofSource...)
		}
	}
	s.fds = append(s.fds, fds...)
	return nil
}

// openEvents returns what it has opened even with an error.
func (s *Session) openEvents(sc scope) (fds []int, err error) {
	for _, source := range s.sources {
		attr := source.attr
		attr.Bits |= sc.bits
		if source.IsClock() {
			attr.Bits |= unix.PerfBitExcludeIdle
		}
		for _, cpu := range s.cpus {
			fd, err := unix.PerfEventOpen(&attr, sc.pid, cpu, -1, sc.flags|unix.PERF_FLAG_FD_CLOEXEC)
			if err != nil {
				return fds, err
			}
			fds = append(fds, fd)
			var id uint64 // x/sys has no ioctl that returns 64 bits
			if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.PERF_EVENT_IOC_ID, uintptr(unsafe.Pointer(&id))); errno != 0 {
				return fds, fmt.Errorf("asking for a perf event's id: %w", errno)
			}
			s.AddEvent(source.Event, id)
			if err := s.watch(fd); err != nil {
				return fds, fmt.Errorf("epoll_ctl: %w", err)
			}
		}
	}
	return fds, nil
}

// joinRings makes each event write to the ring of its CPU. The very first events own the rings.
func (s *Session) joinRings(fds []int) error {
	owners, guests := s.fds, fds
	if s.rings == nil {
		owners, guests = fds[:len(s.cpus)], fds[len(s.cpus):]
		rings, err := mapRings(owners, s.ringSize)
		if err != nil {
			return err
		}
		s.rings = rings
	}
	for i, fd := range guests {
		if err := unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, owners[i%len(s.cpus)]); err != nil {
			return fmt.Errorf("joining a perf ring: %w", err)
		}
	}
	return nil
}

// watch is edge-triggered, because the event of a thread that has ended stays ready for good.
func (s *Session) watch(fd int) error {
	return unix.EpollCtl(s.poller, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET})
}

func closeAll(fds []int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}

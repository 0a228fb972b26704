package perfevent

import (
	"cmp"
	"fmt"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A poller sleeps until a ring wants reading.
//
// It sleeps in the Go runtime's own poller, with a timer of the kernel's, and its
// system calls are raw. An ordinary call would wake the runtime's monitor thread, which
// then looks around every 20 µs, and that costs more than reading the samples does.
type poller struct {
	file *os.File // an epoll set of the timer, the rings of samples and sides
	conn syscall.RawConn

	all, sides, timer int
	hearsSides        bool
}

func newPoller() (*poller, error) {
	all, err1 := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	sides, err2 := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	timer, err3 := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC)
	err := cmp.Or(err1, err2, err3, watch(all, timer), watch(all, sides), unix.SetNonblock(all, true))
	if err != nil {
		closeAll([]int{all, sides, timer})
		return nil, fmt.Errorf("making an epoll set: %w", err)
	}
	p := &poller{file: os.NewFile(uintptr(all), "perf rings"), all: all, sides: sides, timer: timer, hearsSides: true}
	p.conn, _ = p.file.SyscallConn() // which fails only for a nil file
	// Only a file that the runtime polls takes a deadline. Any other would never make us wait.
	if err := p.file.SetReadDeadline(time.Time{}); err != nil {
		p.close()
		return nil, fmt.Errorf("polling an epoll set: %w", err)
	}
	return p, nil
}

// watch is edge-triggered, because the event of a thread that has ended stays ready for good.
func watch(set, fd int) error {
	return unix.EpollCtl(set, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET})
}

// wait returns at once if ready does, as the kernel tells of each wake-up only once.
func (p *poller) wait(timeout time.Duration, forSides bool, ready func() bool) {
	slept := false
	p.conn.Read(func(uintptr) bool { // it fails once the file is closed
		if slept {
			return true
		}
		slept = true
		p.hearSides(forSides)
		when := unix.ItimerSpec{Value: unix.NsecToTimespec(max(int64(timeout), 1))}
		unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(p.timer), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0)
		return ready()
	})
}

func (p *poller) hearSides(on bool) {
	if on == p.hearsSides {
		return
	}
	p.hearsSides = on
	event := unix.EpollEvent{Events: unix.EPOLLET}
	if on {
		event.Events |= unix.EPOLLIN
	}
	unix.RawSyscall6(unix.SYS_EPOLL_CTL, uintptr(p.all), unix.EPOLL_CTL_MOD, uintptr(p.sides), uintptr(unsafe.Pointer(&event)), 0, 0)
}

// interrupt ends this wait and all later ones.
func (p *poller) interrupt() { p.file.Close() }

func (p *poller) close() {
	p.interrupt()
	closeAll([]int{p.sides, p.timer})
}

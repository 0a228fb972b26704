package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fxprof/fxprof/internal/perf/procfs"
	"github.com/fxprof/fxprof/internal/recorder"
)

// A child is a command that we started.
type child struct {
	cmd         *exec.Cmd
	done        chan struct{}
	interrupted bool
}

func launch(config recorder.Config, args []string) (*recorder.Recording, target, error) {
	// A shell also runs what it finds through "." in PATH.
	path, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return nil, nil, cannotRun(args[0], err)
	}
	c := &child{cmd: &exec.Cmd{Path: path, Args: args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, done: make(chan struct{})}
	recording, err := recorder.Start(config, c.cmd)
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Op == "fork/exec" {
		err = cannotRun(args[0], err)
	}
	if err != nil {
		return nil, nil, err
	}
	go func() {
		c.cmd.Wait() // the status is in ProcessState
		close(c.done)
	}()
	return recording, c, nil
}

func cannotRun(name string, err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("cannot run %q: %w", name, err)
}

func (c *child) ended() <-chan struct{} { return c.done }

func (c *child) interrupt(s syscall.Signal) {
	// The terminal sends its keys' signals to the command as well, and many programs
	// take a second one as "skip the clean-up". We cannot see who sent a signal, so
	// we hold back only the first.
	fromKeyboard := !c.interrupted && (s == syscall.SIGINT || s == syscall.SIGQUIT) && inForeground()
	if c.interrupted = true; !fromKeyboard {
		c.cmd.Process.Signal(s)
	}
}

func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	group, err := unix.IoctlGetUint32(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

func (c *child) finish() exitStatus {
	select {
	case <-c.done:
	default:
		sayf("recording has stopped; waiting for %s (pid %d) to end", c.cmd.Args[0], c.cmd.Process.Pid)
		<-c.done
	}
	if status, ok := c.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitStatus(128 + status.Signal()) // as a shell reports it
	}
	return exitStatus(c.cmd.ProcessState.ExitCode())
}

// A stranger is a process that we attached to, and leave as we found it.
type stranger struct{ done chan struct{} }

func attach(config recorder.Config, id int) (*recorder.Recording, target, error) {
	pid, err := procfs.ProcessOf(id)
	if err != nil {
		return nil, nil, err
	}
	recording, err := recorder.Attach(config, pid)
	if err != nil {
		return nil, nil, err
	}
	sayf("recording process %d; Ctrl-C stops and saves", pid)
	s := stranger{make(chan struct{})}
	go func() {
		awaitEnd(pid)
		close(s.done)
	}()
	return recording, s, nil
}

func awaitEnd(pid int) {
	if fd, err := unix.PidfdOpen(pid, 0); err == nil {
		defer unix.Close(fd)
		for err = unix.EINTR; err == unix.EINTR; {
			_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1)
		}
		return
	}
	for unix.Kill(pid, 0) != unix.ESRCH { // before Linux 5.3
		time.Sleep(100 * time.Millisecond)
	}
}

func (s stranger) ended() <-chan struct{} { return s.done }
func (stranger) interrupt(syscall.Signal) {}
func (stranger) finish() exitStatus       { return 0 }

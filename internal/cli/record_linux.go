package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/fxprof/fxprof/internal/recorder"
)

// A target is the process that is recorded.
type target interface {
	// ended is closed when the process has ended.
	ended() <-chan struct{}
	// interrupt passes on a signal that we received.
	interrupt(syscall.Signal)
	// finish is called once the profile is saved, and returns our exit status.
	finish() exitStatus
}

func record(o recordOptions) (err error) {
	if err := checkWritable(outputPath(o.output, 1, time.Now())); err != nil {
		return fmt.Errorf("%w: choose another file with -o", err)
	}
	var listener *net.TCPListener
	if o.open {
		if listener, err = o.view.listen(); err != nil {
			return err
		}
		defer listener.Close()
	}
	c := &controller{recordOptions: o, signals: catchSignals()}
	config := recorder.Config{Interval: o.interval, Unwind: o.unwind, Preferences: o.Preferences}
	if o.pid != 0 {
		c.recording, c.target, err = attach(config, o.pid)
	} else {
		c.recording, c.target, err = launch(config, o.command)
	}
	if err != nil {
		return err
	}
	c.saver = startSaver(o.output)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		c.control(ctx)
		stop()
		close(stopped)
	}()
	last, err := c.recording.Run(ctx)
	stop()
	<-stopped

	interrupted := c.passOnSignals()
	p, saveErr := c.saver.finish(last)
	select {
	case <-c.target.ended():
		mentionSurvivors(last.Running, o.pid)
	default:
	}
	if err == nil && o.open {
		err = o.view.serve(interrupted, listener, p, nil, o.SymbolDirs)
	}
	if err != nil {
		say(err.Error())
	}
	if status := c.target.finish(); cmp.Or(err, saveErr) == nil {
		return status
	}
	return exitStatus(1)
}

// mentionSurvivors is for a command that leaves its work to a daemon.
func mentionSurvivors(running []recorder.Survivor, attached int) {
	// The record of an exit may have been lost.
	running = slices.DeleteFunc(running, func(s recorder.Survivor) bool { return s.PID == attached || syscall.Kill(s.PID, 0) == syscall.ESRCH })
	if len(running) > 0 {
		sayf("recording ended with the command, but %s (pid %d) runs on: record it with --pid, or keep it in the foreground", running[0].Name, running[0].PID)
	}
}

// catchSignals returns those that control the recording, and those that ask us to
// end. We do, but save first.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 64)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, saveSignal, discardSignal, syscall.SIGALRM, syscall.SIGPOLL)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed standard error must be an error, not our end. Ignoring the signal
	// instead would pass on to the command.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signals
}

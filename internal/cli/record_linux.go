package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/fxprof/fxprof/internal/recorder"
	"github.com/fxprof/fxprof/internal/safefile"
	"github.com/fxprof/fxprof/profile"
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

func record(o recordOptions) error {
	if err := safefile.CheckWritable(o.output); err != nil {
		return fmt.Errorf("%w: choose another file with -o", err)
	}
	signals := catchSignals()
	config := recorder.Config{Interval: o.interval, Unwind: o.unwind, Preferences: o.Preferences}
	if config.Warn = func(text string) { sayf("%s", text) }; o.verbose {
		config.Explain = config.Warn
	}
	var recording *recorder.Recording
	var t target
	var err error
	if o.pid != 0 {
		recording, t, err = attach(config, o.pid)
	} else {
		recording, t, err = launch(config, o.command)
	}
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if o.duration > 0 {
		defer time.AfterFunc(o.duration, stop).Stop()
	}
	go func() {
		<-t.ended()
		stop()
	}()
	go func() {
		for s := range signals {
			stop()
			t.interrupt(s.(syscall.Signal))
		}
	}()
	result, err := recording.Run(ctx)
	if err = cmp.Or(save(result, o.output), err); err != nil {
		sayf("%v", err)
		t.finish()
		return exitStatus(1)
	}
	return t.finish()
}

// catchSignals returns the signals that ask us to end. We do, but save first.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed standard error or a limit on file sizes must be an error, not our end.
	// Ignoring them instead would pass on to the command.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGXFSZ)
	return signals
}

func save(result recorder.Result, path string) error {
	err := result.Profile.WriteFile(path)
	if errors.Is(err, profile.ErrMisuse) {
		sayf("the profile is whole, but this is a bug in the sampler: %v", err)
	} else if err != nil {
		return fmt.Errorf("the profile was not saved: %w", err)
	}
	printSummary(result, path)
	return nil
}

package cli

import "time"

// recordOptions are the settings that JPROF_FLAGS can change.
type recordOptions struct {
	output          string
	interval, delay time.Duration
	paused, Wall    bool
	Keep            struct{ Bytes int64 }
}

func (f *recordFlags) applyJprof(text string) error {
	o := recordOptions{output: f.Output, interval: f.Interval, delay: f.Delay, paused: f.AwaitSignal, Wall: f.Wall}
	err := o.applyJprof(text, f.given)
	f.Output, f.Interval, f.Delay, f.AwaitSignal, f.Wall, f.LastBytes = o.output, o.interval, o.delay, o.paused, o.Wall, o.Keep.Bytes
	return err
}

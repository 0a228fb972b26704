package cli

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/recorder"
)

var recordCommand = command{
	name: "record", arguments: "[FLAGS] (-- COMMAND ARGS... | --pid N)", summary: "sample a command or a running process (Linux)",
	details: `Samples the CPU time of a command, its threads and its children, and saves a
profile that has its own function names. The command keeps its standard streams,
and its exit status becomes ours. Ctrl-C saves what there is.

Signals to the sampler control it: SIGUSR1 pauses and saves, SIGALRM or SIGPOLL
starts or resumes, and SIGUSR2 discards. JPROF_FLAGS sets what no flag does.`,
	example: "sampler record -o build.json.gz -- go build ./...",
	setUp:   setUpRecord,
}

type recordOptions struct {
	output    string
	interval  time.Duration
	duration  time.Duration // 0 for no limit
	delay     time.Duration // before sampling first starts
	paused    bool          // until a signal
	keepGoing bool
	pid       int // 0 if there is a command
	command   []string
	unwind    recorder.Unwind
	open      bool
	view      viewFlags
	recorder.Preferences
}

func setUpRecord(flags *pflag.FlagSet) func([]string) error {
	var o recordOptions
	var symbols symbolFlags
	flags.SetInterspersed(false) // the command has flags of its own
	flags.StringVarP(&o.output, "output", "o", "profile.json.gz", "write the profile to `FILE`, gzipped if it ends in .gz; {n} and {time} stand for the number and the time of each save")
	rate := flags.IntP("rate", "r", 1000, "take `HZ` samples in each second of CPU time")
	flags.Var(lengthOf(&o.interval), "period", "take a sample every `D`, as in 125us: the other way to say --rate")
	flags.BoolVar(&o.Wall, "wall", false, "sample real time: threads that wait too")
	flags.IntVarP(&o.pid, "pid", "p", 0, "attach to the running process `N`")
	flags.Var((*moment)(&o.delay), "delay", "start sampling after `D`, as in 500ms, 10s or 2m")
	flags.BoolVar(&o.paused, "paused", false, "start sampling only on SIGALRM or SIGPOLL")
	flags.VarP(lengthOf(&o.duration), "duration", "d", "save `D` after sampling starts, and let the process run on")
	flags.Var(lengthOf(&o.Keep.Time), "last", "keep only the newest `D`, in bounded memory")
	flags.BoolVar(&o.keepGoing, "keep-going", false, "do not pause when SIGUSR1 saves")
	unwind := flags.String("unwind", "auto", "find callers by `MODE`: dwarf copies 32 KiB of each stack, fp relies on frame pointers, and auto takes fp for a pure Go program")
	flags.StringVar(&o.BOLTOriginal, "bolt-original", "", "show a BOLT-optimised binary as `FILE`, the one that it was made from")
	symbols.declare(flags)
	flags.BoolVar(&o.open, "open", false, "then open the profile in the viewer, as 'sampler load' does")
	o.view.declare(flags)

	return func(args []string) error {
		attach := flags.Changed("pid")
		mode := slices.Index([]string{recorder.UnwindAuto: "auto", recorder.UnwindFP: "fp", recorder.UnwindDWARF: "dwarf"}, *unwind)
		switch {
		case mode < 0:
			return usagef("--unwind %q is not auto, fp or dwarf", *unwind)
		case attach == (len(args) > 0):
			return usagef("record takes either a command or --pid")
		case attach && o.pid <= 0:
			return usagef("--pid %d is not a process id", o.pid)
		case flags.Changed("rate") && flags.Changed("period"):
			return usagef("record takes either --rate or --period")
		case o.paused && flags.Changed("delay"):
			return usagef("record takes either --paused or --delay")
		case !o.open && slices.ContainsFunc([]string{"port", "no-open", "viewer"}, flags.Changed):
			return usagef("--port, --no-open and --viewer go with --open")
		}
		source := "--period " + o.interval.String()
		if o.interval == 0 {
			source, o.interval = "--rate "+strconv.Itoa(*rate), intervalAt(int64(*rate))
		}
		if err := checkInterval(source, o.interval); err != nil {
			return err
		}
		if err := o.applyJprof(os.Getenv("JPROF_FLAGS"), flags.Changed); err != nil {
			return err
		}
		if o.output == "-" {
			return usagef("record cannot write to standard output, which is the command's: give -o a file")
		}
		if err := o.view.check(); err != nil {
			return err
		}
		if err := symbols.check(); err != nil {
			return err
		}
		o.command, o.unwind, o.Paused = args, recorder.Unwind(mode), o.paused || o.delay > 0
		o.SymbolDirs, o.Warn, o.Explain = symbols.dirs, say, symbols.explain()
		return record(o)
	}
}

// intervalAt returns 0 for a rate that makes no sense.
func intervalAt(hertz int64) time.Duration {
	if hertz < 1 {
		return 0
	}
	return time.Second / time.Duration(hertz)
}

func checkInterval(source string, interval time.Duration) error {
	if limit := perfevent.MaxRate(); interval < intervalAt(int64(limit)) || interval > time.Second {
		return usagef("%s is not between 1 Hz and the kernel's limit of %d Hz (kernel.perf_event_max_sample_rate)", source, limit)
	}
	return nil
}

// outputPath returns the file of a save. They count from 1.
func outputPath(pattern string, n int, now time.Time) string {
	return strings.NewReplacer("{n}", strconv.Itoa(n), "{time}", now.Format("20060102-150405.000")).Replace(pattern)
}

// recordFormat is JSON unless the name asks for another.
func recordFormat(path string) outputFormat {
	if format, ok := formatOfPath(path); ok {
		return format
	} else if strings.HasSuffix(strings.ToLower(path), ".gz") {
		return gzippedJSON
	}
	return plainJSON
}

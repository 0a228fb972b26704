package cli

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/internal/recorder"
)

var recordCommand = command{
	name: "record", arguments: "[FLAGS] (-- COMMAND ARGS... | --pid N)", summary: "sample a command or a running process (Linux)",
	details: `Samples the CPU time of a command, its threads and its children, and saves a
profile that has its own function names. The command keeps its standard streams,
and its exit status becomes ours. Ctrl-C saves what there is.`,
	example: "sampler record -o build.json.gz -- go build ./...",
	setUp:   setUpRecord,
}

// maxRate is where the kernel's software clock stops getting faster.
const maxRate = 100_000

type recordOptions struct {
	output   string
	interval time.Duration
	duration time.Duration // 0 for no limit
	pid      int           // 0 if there is a command
	command  []string
	unwind   recorder.Unwind
	verbose  bool
	recorder.Preferences
}

func setUpRecord(flags *pflag.FlagSet) func([]string) error {
	var o recordOptions
	flags.SetInterspersed(false) // the command has flags of its own
	flags.StringVarP(&o.output, "output", "o", "profile.json.gz", "write the profile to `FILE`, gzipped if it ends in .gz")
	rate := flags.IntP("rate", "r", 1000, "take `HZ` samples in each second of CPU time")
	flags.VarP((*seconds)(&o.duration), "duration", "d", "save after `D`, as in 500ms, 10s or 2m, and let the process run on")
	flags.IntVarP(&o.pid, "pid", "p", 0, "attach to the running process `N`")
	flags.BoolVar(&o.Wall, "wall", false, "sample threads while they wait too")
	unwind := flags.String("unwind", "auto", "find callers by `MODE`: dwarf copies 32 KiB of each stack, fp relies on frame pointers, and auto takes fp for a pure Go program")
	flags.StringArrayVar(&o.SymbolDirs, "symbol-dir", nil, "look for debug files in `DIR` too; it can be repeated")
	flags.StringVar(&o.BOLTOriginal, "bolt-original", "", "show a BOLT-optimised binary as `FILE`, the one that it was made from")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "list the files that were tried for symbols")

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
		case *rate < 1 || *rate > maxRate:
			return usagef("--rate %d is not between 1 and the kernel's limit of %d", *rate, maxRate)
		case o.output == "-":
			return usagef("record cannot write to standard output, which is the command's: give -o a file")
		}
		for _, dir := range o.SymbolDirs {
			if _, err := os.ReadDir(dir); err != nil {
				return fmt.Errorf("--symbol-dir: %w", err)
			}
		}
		o.command, o.interval, o.unwind = args, time.Second/time.Duration(*rate), recorder.Unwind(mode)
		return record(o)
	}
}

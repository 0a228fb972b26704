package cli

import (
	"bufio"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/internal/fileio/escape"
	"github.com/fxprof/fxprof/internal/processed"
)

var checkCommand = command{
	name: "check", arguments: "FILE", summary: "say what is wrong with a processed profile",
	details: `Checks a profile in the Firefox Profiler's processed format, from any producer,
and lists each broken invariant with its JSON path. The viewer loads most such
files without a word and shows wrong numbers. FILE may be gzipped, and "-" is
standard input. The exit status is 1 if there is an error; warnings leave it 0.`,
	example: "sampler check profile.json.gz",
	setUp:   func(*pflag.FlagSet) func([]string) error { return check },
}

func check(args []string) error {
	if len(args) != 1 {
		return usagef("check takes one FILE, not %d", len(args))
	}
	name, in := inputName(args[0]), os.Stdin
	if args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	doc, err := processed.Decode(in)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}

	out := bufio.NewWriter(os.Stdout)
	counts := map[string]int{}
	for _, p := range doc.Problems {
		kind := "error"
		if p.Severity == processed.Warning {
			kind = "warning"
		}
		counts[kind]++
		fmt.Fprintf(out, "%s: %s\n", kind, escape.Printable(p.Error()))
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if len(doc.Problems) == 0 {
		sayf("%s: version %d, nothing wrong", name, doc.Meta.Version)
		return nil
	}
	sayf("%s: version %d, %s and %s", name, doc.Meta.Version, count(counts["error"], "error"), count(counts["warning"], "warning"))
	if counts["error"] > 0 {
		return exitStatus(1)
	}
	return nil
}

package cli

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/internal/input"
	"github.com/fxprof/fxprof/internal/report"
)

var reportCommand = command{
	name: "report", arguments: "FILE [FLAGS]", summary: "print a flat and a hierarchical profile, or write them as a web page",
	details: `Lists the functions by their own count, and then a block for each with its
callers and callees. A function counts once in a sample, however it recurses.

` + inputDetails,
	example: "sampler report profile.json.gz --include parse --html parse.html",
	setUp:   setUpReport,
}

func setUpReport(flags *pflag.FlagSet) func([]string) error {
	var options report.Options
	page := flags.String("html", "", "write one page with a flame graph to the file `OUT`; it needs no network")
	asJSON := flags.Bool("json", false, "print JSON")
	flags.IntVarP(&options.Top, "top", "n", 0, "list only the first `N` functions")
	flags.BoolVarP(&options.PerThread, "per-thread", "t", false, "report on each thread, and not on all together")
	flags.IntVar(&options.Depth, "depth", 0, "count only the innermost `N` functions of each sample")
	base := flags.String("diff", "", "rank what grew and shrank since the profile `BASE`")
	var in inputFlags
	in.declare(flags)
	return func(args []string) error {
		path, err := in.check("report", args)
		switch {
		case err != nil:
			return err
		case *asJSON && flags.Changed("html"):
			return usagef("report takes either --json or --html")
		case options.Top < 0 || options.Depth < 0:
			return usagef("--top and --depth cannot be negative")
		case *base != "" && options.PerThread:
			return usagef("--diff cannot be --per-thread, as threads differ from run to run: choose some with --thread")
		case *base == "-" && path == "-":
			return usagef("only one of the two profiles can be standard input")
		case flags.Changed("html"):
			if err := checkPage(*page, path, *base); err != nil {
				return err
			}
		}
		r, err := makeReport(in, path, *base, options)
		switch {
		case err != nil:
			return err
		case *page != "":
			return save(*page, r.WriteHTML)
		case *asJSON:
			return r.WriteJSON(os.Stdout)
		}
		return r.WriteText(os.Stdout)
	}
}

// checkPage keeps a slip on the command line from putting a page in the place of a profile.
func checkPage(page string, inputs ...string) error {
	if out, err := os.Stat(page); err == nil {
		for _, path := range inputs {
			if in, err := os.Stat(path); err == nil && os.SameFile(in, out) && in.Mode().IsRegular() {
				return usagef("--html %s would replace the profile itself", page)
			}
		}
	}
	return checkWritable(page)
}

func makeReport(in inputFlags, path, basePath string, options report.Options) (*report.Report, error) {
	in.lenient = basePath != "" // what is in only one of the two is a difference like any other
	p, err := in.load(path)
	if err != nil {
		return nil, err
	}
	r := report.New(p, options)
	if basePath == "" {
		return r, nil
	}
	if p, err = in.load(basePath); err != nil {
		return nil, err
	}
	if err := r.Compare(report.New(p, options)); err != nil {
		return nil, fmt.Errorf("%s: %w", input.Name(path), err)
	}
	return r, nil
}

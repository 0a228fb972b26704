package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/fxprof/fxprof/internal/recorder"
	"github.com/fxprof/fxprof/internal/report"
	"github.com/fxprof/fxprof/internal/terminal"
)

const topFunctions = 5

func printSummary(result recorder.Result, path string) {
	total, functions := report.Flat(result.Profile)
	start, end := result.Profile.TimeRange()
	sayf("%s in %v, %d lost", count(int(total), "sample"), (end - start).Round(time.Millisecond), result.Lost)
	if result.Lost > 0 {
		sayf("we could not keep up, and some stacks may lack names: lower --rate, or raise `ulimit -l`")
	}
	for _, f := range functions[:min(len(functions), topFunctions)] {
		line := fmt.Sprintf("%6.1f%%  %.120s", 100*f.Self/total, f.Name)
		if f.Module != "" {
			line += "  (" + f.Module + ")"
		}
		fmt.Fprintln(os.Stderr, terminal.Printable(line))
	}
	sayf("saved %s; to view it, drop the file on https://profiler.firefox.com", path)
}

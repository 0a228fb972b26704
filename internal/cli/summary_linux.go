package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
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
	if names := unnamedModules(functions, total); len(names) > 0 {
		sayf("no symbols for %s: install debug packages or give --symbol-dir; --verbose lists the files tried", strings.Join(names, ", "))
	}
	sayf("saved %s; to view it, drop the file on https://profiler.firefox.com", path)
}

// unnamedModules lists the libraries in which at least 2% of the samples ended
// at an address without a name, with their shares.
func unnamedModules(functions []report.Function, total float64) (names []string) {
	shares := map[string]float64{}
	for _, f := range functions {
		if f.Module != "" && strings.HasPrefix(f.Name, "0x") {
			shares[f.Module] += 100 * f.Self / total
		}
	}
	hottestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b)) }
	for _, module := range slices.SortedFunc(maps.Keys(shares), hottestFirst) {
		if shares[module] >= 2 {
			names = append(names, fmt.Sprintf("%s (%.0f%%)", module, shares[module]))
		}
	}
	return names
}

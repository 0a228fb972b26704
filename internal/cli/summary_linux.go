package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fxprof/fxprof/internal/hexname"
	"github.com/fxprof/fxprof/internal/recorder"
	"github.com/fxprof/fxprof/internal/report"
)

const topFunctions = 5

func printSummary(result recorder.Result) {
	part := report.New(result.Profile, report.Options{Depth: 1}).Parts[0]
	start, end := result.Profile.TimeRange()
	sayf("%s in %v, %d lost", count(int(part.Total), "sample"), (end - start).Round(time.Millisecond), result.Lost)
	if result.Overflowed {
		sayf("we could not keep up, and some stacks may lack names: lower --rate, or raise `ulimit -l`")
	} else if result.Lost > 0 {
		sayf("the kernel dropped those although there was room for them: a lower --rate may help")
	}
	flat := part.Flat()
	for _, i := range flat[:min(len(flat), topFunctions)] {
		f := part.Functions[i]
		printLine(fmt.Sprintf("%6.1f%%  %s", part.Percent(f.Self), report.Label(fmt.Sprintf("%.120s", f.Name), f.Module)))
	}
	if names := unnamedModules(part); len(names) > 0 {
		sayf("no symbols for %s: install debug packages or give --symbol-dir; --verbose lists the files tried", strings.Join(names, ", "))
	}
}

// unnamedModules lists the libraries in which at least 2% of the samples ended
// at an address without a name, with their shares.
func unnamedModules(part *report.Part) (names []string) {
	shares := map[string]float64{}
	for _, f := range part.Functions {
		if f.Module != "" && hexname.Is(f.Name) {
			shares[f.Module] += part.Percent(f.Self)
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

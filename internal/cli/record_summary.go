package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fxprof/fxprof/internal/hexname"
	"github.com/fxprof/fxprof/internal/report"
	"github.com/fxprof/fxprof/profile/record"
)

const topFunctions = 5

// summarize follows each save.
func (f *recordFlags) summarize(path string, s *record.Snapshot) {
	p, stats := s.Profile(), s.Stats()
	part := report.New(p, report.Options{Depth: 1}).Parts[0]
	start, end := p.TimeRange()
	sayf("%s in %v, %d lost", count(int(part.Total), "sample"), (end - start).Round(time.Millisecond), stats.Lost)
	f.mentionLosses(stats)
	flat := part.Flat()
	for _, i := range flat[:min(len(flat), topFunctions)] {
		function := part.Functions[i]
		printLine(fmt.Sprintf("%6.1f%%  %s", part.Percent(function.Self), report.Label(fmt.Sprintf("%.120s", function.Name), function.Module)))
	}
	f.mentionCutStacks(stats)
	if names := unnamedModules(part); len(names) > 0 {
		sayf("no symbols for %s: install debug packages or give --symbol-dir; --verbose lists the files tried", strings.Join(names, ", "))
	}
	sayf("saved %s; to view it, run 'sampler load' on it, or drop it on https://profiler.firefox.com", path)
}

func (f *recordFlags) mentionLosses(stats record.Stats) {
	fewer := "lower --rate"
	if len(f.Events) > 0 {
		fewer = "lower --rate, give the events a period as in NAME/period=100/"
	}
	if stats.Overflowed {
		sayf("we could not keep up, and some stacks may lack names: %s, or raise `ulimit -l`", fewer)
	} else if stats.Lost > 0 {
		sayf("the kernel dropped those although there was room for them: a lower --rate may help")
	}
}

// mentionCutStacks keeps quiet about the few that any recording has.
func (f *recordFlags) mentionCutStacks(stats record.Stats) {
	const leastCount, leastPercent = 5, 1
	if stats.CutStacks < leastCount || 100*stats.CutStacks < leastPercent*stats.Stacks {
		return
	}
	cure := "--stack-size 64k copies more of each"
	if f.StackSize > record.MaxStackSize*15/16 {
		cure = "they are deeper than the kernel can copy, or pass through code without unwind tables; build with frame pointers"
	}
	sayf("%.0f%% of the stacks lack their root, which shows as [truncated]: %s", 100*float64(stats.CutStacks)/float64(stats.Stacks), cure)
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

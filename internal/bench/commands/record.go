//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fxprof/fxprof/internal/bench/figures"
)

// ownCPU takes off what the busy program says that it used.
func (rs runs) ownCPU() figures.Series {
	return figures.Of(rs, func(r run) float64 { return r.cpu - r.printed(0)/1e9 })
}

// tail is the time from the busy program's end to the recorder's.
func (rs runs) tail() figures.Series {
	return figures.Of(rs, func(r run) float64 { return (float64(r.ended.UnixNano()) - r.printed(1)) / 1e9 })
}

var (
	ourSummary  = regexp.MustCompile(`(\d+) samples in \S+ (\d+) lost`)
	perfSummary = regexp.MustCompile(`\((\d+) samples\)`)
)

func number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	must(err)
	return n
}

func (rs runs) percentLost() figures.Series {
	return figures.Of(rs, func(r run) float64 {
		counts := ourSummary.FindStringSubmatch(r.stderr)
		return 100 * number(counts[2]) / (number(counts[1]) + number(counts[2]))
	})
}

// percentMissing goes by the CPU time of the busy program, so it suits both recorders.
func (rs runs) percentMissing(summary *regexp.Regexp, rate float64) figures.Series {
	return figures.Of(rs, func(r run) float64 {
		return 100 - 100*number(summary.FindStringSubmatch(r.stderr)[1])/(rate*r.printed(0)/1e9)
	})
}

func (b *bench) perf(flags, output string, command ...string) []string {
	return slices.Concat(strings.Fields("perf record -e cpu-clock "+flags), []string{"-o", b.path(output), "--"}, command)
}

func (b *bench) record() {
	for _, c := range []struct{ title, program, rate, perfFlags string }{
		{"a Go program at 1 kHz", "busy", "1000", "-g"},
		{"a Go program at 10 kHz", "busy", "10000", "-g"},
		{"C by DWARF at 10 kHz", "busy-c", "10000", "--call-graph dwarf,32000"},
	} {
		busy, flags := []string{b.path(c.program), "2000"}, c.perfFlags+" -F "+c.rate
		all := b.inTurn(
			append([]string{b.path("sampler"), "record", "-r", c.rate, "-o", b.path("ours.json.gz")}, busy...),
			b.perf(flags, "perf.data", busy...),
			b.perf(flags+" --no-bpf-event", "perf.data", busy...),
		)
		ours, perf, lean := all[0], all[1], all[2]
		b.Heading("record: " + c.title)
		b.Row("our CPU, s", ours.ownCPU())
		b.Row("our tail, s", ours.tail())
		b.AtMost("our CPU / perf's", ours.ownCPU().Over(perf.ownCPU()), 1)
		b.AtMost("our tail / perf's", ours.tail().Over(perf.tail()), 1)
		b.Row("our CPU / perf --no-bpf-event's", ours.ownCPU().Over(lean.ownCPU()))
		b.Row("our tail / perf --no-bpf-event's", ours.tail().Over(lean.tail()))
		b.AtMost("we lost, %", ours.percentLost(), map[string]float64{"busy-c": 1}[c.program])
		b.Row("we have fewer samples than the rate gives, %", ours.percentMissing(ourSummary, number(c.rate)))
		b.Row("perf has fewer, %", perf.percentMissing(perfSummary, number(c.rate)))
		b.AtMost("our peak RSS, MiB", ours.rss(), 100)
		b.Row("perf's peak RSS, MiB", perf.rss())
	}
}

func (b *bench) last() {
	cmd := exec.Command(b.path("sampler"), "record", "--last", "2s", "-o", b.path("last.json.gz"), b.path("crowd"), "churn", "63")
	cmd.Stderr = os.Stderr
	must(cmd.Start())
	began := time.Now()
	// The garbage collector makes it swing, so this is the most in the two seconds before.
	rssAt := func(t time.Duration) figures.Series {
		time.Sleep(t - 2*time.Second - time.Since(began))
		most := 0.0
		for ; time.Since(began) < t; time.Sleep(50 * time.Millisecond) {
			pages, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", cmd.Process.Pid))
			must(err)
			most = max(most, number(strings.Fields(string(pages))[1])*float64(os.Getpagesize())/(1<<20))
		}
		return figures.Series{most}
	}
	early, late := rssAt(10*time.Second), rssAt(60*time.Second)
	must(cmd.Wait())
	b.Heading("record --last 2s, once")
	b.Row("RSS after 10 s, MiB", early)
	b.AtMost("RSS after 60 s / after 10 s", late.Over(early), 1.1)
}

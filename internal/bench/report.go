//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

const mebibyte = 1 << 20

// report prints medians. A ratio is taken within each round, where both sides met
// the same machine, and its range over the rounds is printed with it.
func report(out io.Writer, results map[trial][]result) error {
	over := func(t trial, figure func(result) float64) (figures []float64) {
		for _, r := range results[t] {
			figures = append(figures, figure(r))
		}
		return figures
	}
	total := func(r result) float64 { return r.Total.Seconds() }
	peak := func(r result) float64 { return float64(r.PeakRSS) / mebibyte }
	ratios := func(a, b trial) []float64 {
		figures := over(a, total)
		for round, divisor := range over(b, total) {
			figures[round] /= divisor
		}
		return figures
	}

	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(w, "writer\tsamples\tadd, ns/sample\twrite, s\toutput, MB\ttotal CPU, s\tpeak RSS, MiB\t")
	for _, t := range trials {
		fmt.Fprintf(w, "%s\t%d\t%.0f\t%.3f\t%.1f\t%.3f\t%.0f\t\n", t.writer, t.samples,
			median(over(t, func(r result) float64 { return float64(r.Add) / float64(t.samples) })),
			median(over(t, func(r result) float64 { return r.Write.Seconds() })),
			float64(results[t][0].Bytes)/1e6, median(over(t, total)), median(over(t, peak)))
	}

	fmt.Fprintln(w, "\nfigure\tmedian\trange\ttarget\t\t")
	row := func(name string, figures []float64, target string, met func(float64) bool) {
		verdict := ""
		if met != nil {
			verdict = map[bool]string{true: "met", false: "MISSED"}[met(median(figures))]
		}
		fmt.Fprintf(w, "%s\t%.2f\t%.1f to %.1f\t%s\t%s\t\n", name, median(figures), slices.Min(figures), slices.Max(figures), target, verdict)
	}
	atLeast := func(name string, figures []float64, limit float64) {
		row(name, figures, fmt.Sprint(">= ", limit), func(v float64) bool { return v >= limit })
	}
	atMost := func(name string, figures []float64, limit float64) {
		row(name, figures, fmt.Sprint("<= ", limit), func(v float64) bool { return v <= limit })
	}
	atLeast("pprof's CPU / InternCallchain's, 1M", ratios(trial{peer, usual}, trial{viaCallchain, usual}), 8)
	atLeast("pprof's CPU / InternStack's, 1M", ratios(trial{peer, usual}, trial{viaStack, usual}), 6)
	row("pprof's CPU / InternCallchain's, 100k", ratios(trial{peer, cold}, trial{viaCallchain, cold}), "", nil)
	row("pprof's CPU / InternStack's, 100k", ratios(trial{peer, cold}, trial{viaStack, cold}), "", nil)
	row("pprof's CPU / ours, both with gzip, 1M", ratios(trial{peerWithGzip, usual}, trial{withGzip, usual}), "", nil)
	row("CPU while remapping an idle library / without, 1M", ratios(trial{withChurn, usual}, trial{viaCallchain, usual}), "", nil)
	row("CPU while remapping a busy library / without, 1M", ratios(trial{withBusyChurn, usual}, trial{viaCallchain, usual}), "", nil)
	for _, writer := range []string{viaCallchain, viaStack} {
		atMost(writer+": CPU at 10M / at 1M", ratios(trial{writer, large}, trial{writer, usual}), 12)
		atMost(writer+": peak RSS at 1M, MiB", over(trial{writer, usual}, peak), 64)
		atMost(writer+": peak RSS at 10M, MiB", over(trial{writer, large}, peak), 140)
	}
	return w.Flush()
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

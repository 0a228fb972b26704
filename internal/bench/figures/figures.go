// Package figures prints what the benchmarks have measured, a value for each round.
package figures

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// A Series has one value for each round.
type Series []float64

// Of returns a figure of each round's result.
func Of[T any](results []T, figure func(T) float64) (s Series) {
	for _, r := range results {
		s = append(s, figure(r))
	}
	return s
}

// Over divides within each round, where both sides met the same machine.
func (s Series) Over(divisors Series) Series {
	ratios := slices.Clone(s)
	for round := range ratios {
		ratios[round] /= divisors[round]
	}
	return ratios
}

// Median returns the middle value.
func (s Series) Median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[len(s)/2] + sorted[(len(s)-1)/2]) / 2
}

// A Table has aligned columns. Flush it at the end.
type Table struct{ *tabwriter.Writer }

// NewTable returns an empty Table.
func NewTable(w io.Writer) Table { return Table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

// Heading starts a run of figures.
func (t Table) Heading(title string) { fmt.Fprintf(t, "\n%s\tmedian\trange\ttarget\t\n", title) }

// Row prints a figure that has no target.
func (t Table) Row(name string, s Series) { t.row(name, s, "\t") }

// AtLeast prints a figure and whether its median meets the target.
func (t Table) AtLeast(name string, s Series, limit float64) {
	t.row(name, s, fmt.Sprintf(">= %.3g\t%s", limit, verdict(s.Median() >= limit)))
}

// AtMost is like AtLeast.
func (t Table) AtMost(name string, s Series, limit float64) {
	t.row(name, s, fmt.Sprintf("<= %.3g\t%s", limit, verdict(s.Median() <= limit)))
}

func verdict(met bool) string { return map[bool]string{true: "met", false: "MISSED"}[met] }

func (t Table) row(name string, s Series, target string) {
	fmt.Fprintf(t, "%s\t%.3f\t%.2f to %.2f\t%s\n", name, s.Median(), slices.Min(s), slices.Max(s), target)
}

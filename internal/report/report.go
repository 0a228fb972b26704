// Package report sums a profile up for people to read: as text, JSON or a web page.
package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/internal/note"
	"github.com/fxprof/fxprof/internal/report/calltree"
	"github.com/fxprof/fxprof/profile"
)

// Options say how to divide and trim a report. The zero Options give all of it.
type Options struct {
	PerThread bool
	Depth     int // count only the innermost so many functions of each sample
	Top       int // list only so many functions
}

// A Report has a part for each measure, or for each thread.
type Report struct {
	Title string
	Notes []string
	Parts []*Part
	top   int
}

// A Part is the samples of one measure. Its counts are weights, as the viewer has them.
type Part struct {
	measure.Measure
	Thread    *profile.Thread // nil if threads are merged
	Total     float64
	Functions []Function  // by total count
	Diff      *Difference // after Compare

	tree  *calltree.Tree
	index []int // of each of the tree's functions in Functions, or -1
}

// A Function counts each sample once, however often it is in the stack. So does an Edge.
type Function struct {
	calltree.Function
	// Place is the module, and the file too if the name needs that to be clear.
	Place            string
	Self, Total      float64
	Callers, Callees []Edge // heaviest first
}

// An Edge leads to another function of the Part.
type Edge struct {
	Function int
	Count    float64
}

// New sums up a profile.
func New(p *profile.Profile, options Options) *Report {
	r := &Report{Title: p.Options().Product, Notes: note.All(p, false), top: options.Top}
	add := func(m measure.Measure, threads ...*profile.Thread) *Part {
		tree := calltree.Build(p, threads, calltree.AsInViewer)
		if options.Depth > 0 {
			tree = tree.Innermost(options.Depth)
		}
		r.Parts = append(r.Parts, newPart(m, tree))
		return r.Parts[len(r.Parts)-1]
	}
	for _, g := range measure.Groups(p) {
		if !options.PerThread {
			add(g.Measure, g.Threads...)
			continue
		}
		first := len(r.Parts)
		for _, th := range g.Threads {
			add(g.Measure, th).Thread = th
		}
		slices.SortStableFunc(r.Parts[first:], func(a, b *Part) int { return cmp.Compare(b.Total, a.Total) })
	}
	if r.Parts == nil {
		add(measure.Samples)
	}
	return r
}

// Flat returns the indexes of the functions that have a count of their own, highest first.
func (p *Part) Flat() (flat []int) {
	for i := range p.Functions {
		if p.Functions[i].Self != 0 {
			flat = append(flat, i)
		}
	}
	slices.SortStableFunc(flat, func(a, b int) int { return cmp.Compare(p.Functions[b].Self, p.Functions[a].Self) })
	return flat
}

// Percent returns a count's share of the total.
func (p *Part) Percent(count float64) float64 {
	if p.Total == 0 {
		return 0
	}
	return 100 * count / p.Total
}

// unit names what the counts are in.
func (p *Part) unit() string {
	switch w := p.WeightType(); {
	case w == profile.WeightMilliseconds:
		return "milliseconds"
	case w == profile.WeightBytes:
		return measure.Space.Unit
	}
	return p.Unit
}

// what is the text after a total, as in "samples" or "ms of cpu".
func (p *Part) what() string {
	switch unit := p.unit(); unit {
	case measure.Samples.Unit, "":
		return p.Type
	case "milliseconds":
		return "ms of " + p.Type
	default:
		return unit + " of " + p.Type
	}
}

// where is the text that says which thread it is, or "".
func (p *Part) where() string {
	if th := p.Thread; th != nil {
		return fmt.Sprintf("thread %s (%d) of %s (%d)", th.Name(), th.TID(), th.Process().Name(), th.Process().PID())
	}
	return ""
}

// head applies Options.Top.
func head[T any](list []T, top int) []T {
	if top > 0 && top < len(list) {
		return list[:top]
	}
	return list
}

package report

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/fxprof/fxprof/internal/fileio/escape"
)

// WriteText writes aligned columns, with nothing that a terminal would act on.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for i, part := range r.Parts {
		if i > 0 {
			out.WriteString("\n")
		}
		t := newTable(out, part)
		if where := part.where(); where != "" {
			fmt.Fprintf(out, "== %s ==\n\n", escape.Printable(where))
		}
		if part.Diff != nil {
			t.changes(r.top)
		} else {
			t.flat(r.top)
			t.hierarchy(r.top)
		}
	}
	return out.Flush()
}

// A table prints the counts of one Part, all with the same number of decimals.
type table struct {
	*Part
	out             *bufio.Writer
	decimals, width int
	labels          []string
}

func newTable(out *bufio.Writer, part *Part) *table {
	t := &table{Part: part, out: out, labels: make([]string, len(part.Functions))}
	largest := math.Abs(part.Total)
	see := func(counts ...float64) {
		for _, count := range counts {
			if largest = max(largest, math.Abs(count)); rounded(count) != math.Round(count) {
				t.decimals = 3
			}
		}
	}
	for i := range part.Functions {
		f := &part.Functions[i]
		t.labels[i] = Label(f.Name, f.Place)
		see(f.Self, f.Total)
	}
	if d := part.Diff; d != nil {
		for _, c := range append(d.Grew[:len(d.Grew):len(d.Grew)], d.Shrank...) {
			see(c.BaseSelf, c.BaseTotal)
		}
	}
	t.width = max(len(t.count(largest))+1, len("Total")+1)
	return t
}

// Label returns a function's name and module, safe for a terminal.
func Label(name, module string) string {
	if module != "" {
		name += "  (" + module + ")"
	}
	return escape.Printable(name)
}

func (t *table) count(n float64) string { return strconv.FormatFloat(n, 'f', t.decimals, 64) }

func (t *table) flat(top int) {
	fmt.Fprintf(t.out, "Flat profile\nTotal hit count: %s %s\n\n", t.count(t.Total), escape.Printable(t.what()))
	const row = "%*s  %7s  %s\n"
	fmt.Fprintf(t.out, row, t.width, "Count", "Percent", "Function")
	for _, i := range head(t.Flat(), top) {
		self := t.Functions[i].Self
		fmt.Fprintf(t.out, row, t.width, t.count(self), fmt.Sprintf("%.1f%%", t.Percent(self)), t.labels[i])
	}
	if n := t.tree.Self[0]; n != 0 {
		fmt.Fprintf(t.out, "\n%s of the total had no stack.\n", t.count(n))
	}
}

func (t *table) hierarchy(top int) {
	t.out.WriteString("\nHierarchical profile\nEach function has its callers above it and its callees below.\n\n")
	const row = "%*s  %*s  %*s  %s\n"
	indexWidth := max(len(strconv.Itoa(len(t.Functions)))+2, len("Index"))
	fmt.Fprintf(t.out, row, indexWidth, "Index", t.width, "Own", t.width, "Total", "Function")
	edges := func(list []Edge) {
		for _, e := range list {
			fmt.Fprintf(t.out, "%*s      %s [%d]\n", indexWidth+2*t.width+4, t.count(e.Count), t.labels[e.Function], e.Function+1)
		}
	}
	rule := strings.Repeat("-", indexWidth+2*t.width+46) + "\n"
	for i, f := range head(t.Functions, top) {
		t.out.WriteString(rule)
		edges(f.Callers)
		fmt.Fprintf(t.out, row, indexWidth, "["+strconv.Itoa(i+1)+"]", t.width, t.count(f.Self), t.width, t.count(f.Total), t.labels[i])
		edges(f.Callees)
	}
}

func (t *table) changes(top int) {
	signed := func(n float64) string { return fmt.Sprintf("%+.*f", t.decimals, n) }
	fmt.Fprintf(t.out, "Total hit count: %s %s, against %s in the base (%s)\n", t.count(t.Total), escape.Printable(t.what()), t.count(t.Diff.BaseTotal), signed(t.Total-t.Diff.BaseTotal))
	const row = "%*s  %*s  %*s  %*s  %s\n"
	wide := max(t.width, len("Total change"))
	list := func(title string, changes []Change) {
		if len(changes) == 0 {
			fmt.Fprintf(t.out, "\n%s: nothing\n", title)
			return
		}
		fmt.Fprintf(t.out, "\n%s\n"+row, title, wide, "Own change", t.width, "Base", t.width, "Now", wide, "Total change", "Function")
		for _, c := range head(changes, top) {
			fmt.Fprintf(t.out, row, wide, signed(c.Self-c.BaseSelf), t.width, t.count(c.BaseSelf), t.width, t.count(c.Self), wide, signed(c.Total-c.BaseTotal), Label(c.Name, c.Module))
		}
	}
	list("Grew", t.Diff.Grew)
	list("Shrank", t.Diff.Shrank)
}

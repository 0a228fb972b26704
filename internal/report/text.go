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
			if i == 0 {
				writeWakers(out, r.Wakers)
			}
			t.hierarchy(r.top)
		}
	}
	return out.Flush()
}

func writeWakers(out io.Writer, wakers []Waker) {
	if len(wakers) == 0 {
		return
	}
	const row = "%10s  %7s  %-10s  %s\n"
	fmt.Fprintf(out, "\nWho ended long waits, of all threads\n\n"+row, "Waited, ms", "Waits", "Reason", "Function that woke the thread")
	for _, w := range wakers {
		fmt.Fprintf(out, row, fmt.Sprintf("%.1f", w.Milliseconds), strconv.Itoa(w.Waits), escape.Printable(w.Reason), Label(w.Name, w.Module)+" in "+escape.Printable(w.Thread))
	}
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
			largest = max(largest, math.Abs(count))
			t.decimals = max(t.decimals, decimalsFor(count))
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

// decimalsFor returns enough decimals that a count does not show as 0.
func decimalsFor(count float64) int {
	count = math.Abs(rounded(count))
	switch {
	case count == math.Round(count):
		return 0
	case count < 0.001:
		return 6
	}
	return 3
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
	fmt.Fprintf(t.out, "Flat profile\nTotal hit count: %s %s\n", t.count(t.Total), escape.Printable(describeType(t.SampleType)))
	if t.hasNegatives() {
		fmt.Fprintf(t.out, "Some weights are negative, so percentages are of %s.\n", t.count(t.whole))
	}
	t.out.WriteString("\n")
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
	fmt.Fprintf(t.out, "Total hit count: %s %s, against %s in the base (%s)\n", t.count(t.Total), escape.Printable(describeType(t.SampleType)), t.count(t.Diff.BaseTotal), signed(rounded(t.Total-t.Diff.BaseTotal)))
	if t.Diff.Runs+t.Diff.BaseRuns > 2 {
		fmt.Fprintf(t.out, "Counts are means: of %d runs now, and of %d in the base.\n", t.Diff.Runs, t.Diff.BaseRuns)
	}
	verdict := "is within noise"
	if t.Diff.StandsOut {
		verdict = "stands out from noise"
	}
	fmt.Fprintf(t.out, "The change of the total %s. A * marks each function whose change stands out.\n", verdict)
	const row = "%1s%*s  %*s  %*s  %*s  %s\n"
	wide := max(t.width+2, len("Total change"))
	list := func(title string, changes []Change) {
		if len(changes) == 0 {
			fmt.Fprintf(t.out, "\n%s: nothing\n", title)
			return
		}
		fmt.Fprintf(t.out, "\n%s\n"+row, title, "", wide-1, "Own change", t.width, "Base", t.width, "Now", wide, "Total change", "Function")
		for _, c := range head(changes, top) {
			mark := ""
			if c.StandsOut {
				mark = "*"
			}
			fmt.Fprintf(t.out, row, mark, wide-1, signed(c.selfChange()), t.width, t.count(c.BaseSelf), t.width, t.count(c.Self), wide, signed(c.totalChange()), Label(c.Name, c.Module))
		}
	}
	list("Grew", t.Diff.Grew)
	list("Shrank", t.Diff.Shrank)
}

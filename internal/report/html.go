package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/fileio/escape"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/elements.js
	elementsScript string
	//go:embed page/names.js
	namesScript string
	//go:embed page/flame.js
	flameScript string
	//go:embed page/list.js
	listScript string
	//go:embed page/rows.js
	rowsScript string
	//go:embed page/page.js
	pageScript string
)

// The page gets columns and builds only what is in view, which keeps a large report quick.
type (
	pageData struct {
		Notes []string   `json:"notes"`
		Top   int        `json:"top"`
		Parts []pagePart `json:"parts"`
	}
	pagePart struct {
		What    string  `json:"what"`
		Where   string  `json:"where"`
		Total   float64 `json:"total"`
		Whole   float64 `json:"whole"`
		NoStack float64 `json:"noStack"`
		// These have a value for each function. Those that only a base has come last, and have no counts.
		Names   []string  `json:"names"`
		Modules []string  `json:"modules"`
		Selves  []float64 `json:"selves"`
		Totals  []float64 `json:"totals"`

		Edges []float64 `json:"edges"` // caller, callee and count, again and again
		Flame pageFlame `json:"flame"`
		Diff  *pageDiff `json:"diff"`
	}
	pageDiff struct {
		Runs      int          `json:"runs"`
		BaseRuns  int          `json:"baseRuns"`
		BaseTotal float64      `json:"baseTotal"`
		StandsOut bool         `json:"standsOut"`
		Changes   []pageChange `json:"changes"`
	}
	pageChange struct {
		Change
		Function int `json:"function"`
	}
)

// WriteHTML writes a page that needs nothing else. Its policy lets it run only its own script.
func (r *Report) WriteHTML(w io.Writer) error {
	data := pageData{Top: r.top}
	for _, note := range r.Notes {
		data.Notes = append(data.Notes, escape.Printable(note))
	}
	for _, part := range r.Parts {
		data.Parts = append(data.Parts, part.page())
	}
	text, err := json.Marshal(data) // it escapes <, > and &
	if err != nil {
		return err
	}
	script := elementsScript + namesScript + flameScript + listScript + rowsScript + pageScript
	_, err = strings.NewReplacer(
		"{{title}}", html.EscapeString(escape.Printable(cmp.Or(r.Title, "Profile"))),
		"{{policy}}", "default-src 'none'; img-src data:; style-src "+allow(pageStyle)+"; script-src "+allow(script),
		"{{style}}", pageStyle, "{{script}}", script, "{{data}}", string(escape.PrintableJSON(text)),
	).WriteString(w, pageHTML)
	return err
}

// allow returns the source expression of an inline element. Browsers hash it with plain newlines.
func allow(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (p *Part) page() pagePart {
	out := pagePart{
		What: escape.Printable(describeType(p.SampleType)), Where: escape.Printable(p.where()),
		Total: rounded(p.Total), Whole: rounded(p.whole), NoStack: rounded(p.tree.Self[0]),
	}
	for i := range p.Functions {
		f := &p.Functions[i]
		out.addName(f.Name, f.Place)
		out.Selves, out.Totals = append(out.Selves, rounded(f.Self)), append(out.Totals, rounded(f.Total))
		for _, e := range f.Callees {
			out.Edges = append(out.Edges, float64(i), float64(e.Function), rounded(e.Count))
		}
	}
	if p.Diff != nil {
		out.addDifference(p.Diff)
		return out
	}
	// The base of pprof's difference can cancel a function out, and then it has no block.
	functions := slices.Clone(p.index)
	for function, f := range p.tree.Functions() {
		if functions[function] < 0 && p.hasNegatives() {
			functions[function] = out.addName(f.Name, f.Module)
		}
	}
	out.Flame = flameOf(p.tree, functions, p.tree.Self, nil)
	return out
}

// addName returns the new function's index.
func (out *pagePart) addName(name, module string) int {
	out.Names = append(out.Names, escape.Printable(name))
	out.Modules = append(out.Modules, escape.Printable(module))
	return len(out.Names) - 1
}

func (out *pagePart) addDifference(d *Difference) {
	out.Diff = &pageDiff{Runs: d.Runs, BaseRuns: d.BaseRuns, BaseTotal: rounded(d.BaseTotal), StandsOut: d.StandsOut}
	functions := make([]int, len(d.all))
	for row, c := range d.all {
		functions[row] = c.Index - 1
		if c.Index == 0 {
			functions[row] = out.addName(c.Name, c.Module)
		}
		if c.direction() != 0 {
			c.Name, c.Module = "", "" // which the function has
			out.Diff.Changes = append(out.Diff.Changes, pageChange{c, functions[row]})
		}
	}
	slices.SortStableFunc(out.Diff.Changes, func(a, b pageChange) int { return byRank(a.Change, b.Change) })
	out.Flame = flameOf(d.tree, functions, d.now, d.base)
}

package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"strings"

	"github.com/fxprof/fxprof/internal/fileio/escape"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/flame.js
	flameScript string
	//go:embed page/page.js
	pageScript string
)

// The page gets columns and builds only what is in view, which keeps a large report quick.
type (
	pageData struct {
		Notes []string   `json:"notes"`
		Parts []pagePart `json:"parts"`
	}
	pagePart struct {
		What  string  `json:"what"`
		Where string  `json:"where"`
		Total float64 `json:"total"`
		// These have a value for each function.
		Names   []string  `json:"names"`
		Modules []string  `json:"modules"`
		Selves  []float64 `json:"selves"`
		Totals  []float64 `json:"totals"`

		Flat  []int     `json:"flat"`
		Edges []float64 `json:"edges"` // caller, callee and count, again and again
		Flame []float64 `json:"flame"` // function, depth and count of each node, before its callees
		Diff  *jsonDiff `json:"diff"`
	}
)

// WriteHTML writes a page that needs nothing else. Its policy lets it run only its own script.
func (r *Report) WriteHTML(w io.Writer) error {
	data := pageData{Notes: r.Notes}
	for _, part := range r.Parts {
		data.Parts = append(data.Parts, part.page(r.top))
	}
	text, err := json.Marshal(data) // it escapes <, > and &
	if err != nil {
		return err
	}
	script := flameScript + pageScript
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

func (p *Part) page(top int) pagePart {
	out := pagePart{What: p.what(), Where: p.where(), Total: rounded(p.Total), Flat: head(p.Flat(), top), Diff: p.jsonDiff(top)}
	for i := range p.Functions {
		f := &p.Functions[i]
		out.Names, out.Modules = append(out.Names, escape.Printable(f.Name)), append(out.Modules, escape.Printable(f.Place))
		out.Selves, out.Totals = append(out.Selves, rounded(f.Self)), append(out.Totals, rounded(f.Total))
		for _, e := range f.Callees {
			out.Edges = append(out.Edges, float64(i), float64(e.Function), rounded(e.Count))
		}
	}
	tree, depth, hidden := p.tree, 0, 0 // hidden is the depth from which nodes have no width
	heaviestFirst := func(a, b int) int { return cmp.Or(cmp.Compare(tree.Total[b], tree.Total[a]), cmp.Compare(a, b)) }
	tree.Walk(heaviestFirst, func(node int) {
		f := p.index[tree.Function(node)]
		if depth++; hidden == 0 && (f < 0 || tree.Total[node] <= 0) {
			hidden = depth
		} else if hidden == 0 {
			out.Flame = append(out.Flame, float64(f), float64(depth), rounded(tree.Total[node]))
		}
	}, func(int) {
		if depth--; depth < hidden {
			hidden = 0
		}
	})
	return out
}

package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/report"
	"github.com/fxprof/fxprof/internal/test/browsertest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

// A page is a report in Chromium.
type page struct {
	*browsertest.Browser
	t   *testing.T
	url string
}

func open(t *testing.T, r *report.Report) page {
	path := filepath.Join(t.TempDir(), "report.html")
	testenv.Must(t, os.WriteFile(path, []byte(output(t, r.WriteHTML)), 0o666))
	p := page{browsertest.Start(t, 1280, 800), t, "file://" + path}
	p.Open(p.url)
	t.Cleanup(func() {
		testenv.Equal(t, "errors in the console", p.Errors, nil)
		for _, url := range p.Requests {
			if url != p.url && !strings.HasPrefix(url, "data:") {
				t.Errorf("the page fetched %s", url)
			}
		}
	})
	return p
}

func named(selector, name string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find((e) => e.textContent === %q)`, selector, name)
}

func (p page) expect(expression, want string) {
	p.t.Helper()
	testenv.Equal(p.t, expression, p.Eval(expression), want)
}

func (p page) expectTexts(selector string, want ...string) {
	p.t.Helper()
	p.expect(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join('|')`, selector), strings.Join(want, "|"))
}

// expectBlock checks that the block which the address names is that of a function, and can be seen.
func (p page) expectBlock(name string) {
	p.t.Helper()
	p.expect(`((a) => a.textContent + ' ' + (document.elementFromPoint(a.getBoundingClientRect().x + 2, a.getBoundingClientRect().y + 5) === a))(
		document.querySelector(location.hash + ' .own a'))`, name+" true")
}

func TestThePage(t *testing.T) {
	const hostile = `</script><img src=x onerror=alert(1)>{{data}}<!--`
	r := of(t, recursive+"main;"+hostile+" 10\n", report.Options{})
	r.Title = "</title>" + hostile
	p := open(t, r)
	p.expect(`document.title + document.images.length`, r.Title+"0")
	p.expectTexts("#flat a", hostile, "leaf", "walk")
	p.Click(named("#flat a", "leaf"))
	p.expectBlock("leaf")
	p.Click(named(".chosen .edge a", "walk"))
	p.expectBlock("walk")
	p.Click(named("#flat a", hostile))
	p.expectBlock(hostile)

	p.expectTexts(".box", "All", "main", hostile, "walk", "walk", "walk", "leaf", "leaf")
	share := `Math.round(100 * ` + named(".box", "walk") + `.offsetWidth / document.querySelector('#boxes').offsetWidth)`
	p.expect(share, "45")
	p.Click(named(".box", "walk"))
	p.expect(share, "100")
	p.expectTexts(".box:not(.above)", "walk", "walk", "walk", "leaf")
	p.expectBlock("walk")
	p.Click(`document.querySelector('#reset')`)
	p.expect(share, "45")

	p.Click(`document.querySelector('#search')`)
	p.Type("WAL")
	p.expectTexts("#flat a", "walk")
	p.expectTexts(".box.found", "walk", "walk", "walk")
	p.expectTexts("#matches", "1 found, in 45.0% of the total")
	p.Click(named(".edge a", "main")) // which the search has left out
	p.expectBlock("main")

	// WCAG asks for 4.5 between text and what is behind it.
	for _, dark := range []bool{false, true} {
		p.PreferDark(dark)
		p.expect(`(() => {
			const light = (color) => color.match(/[\d.]+/g).slice(0, 3).reduce((sum, c, i) => sum + [0.2126, 0.7152, 0.0722][i] * ((c / 255 + 0.055) / 1.055) ** 2.4, 0.05);
			const behind = (e) => getComputedStyle(e).backgroundColor.endsWith(', 0)') ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
			const contrast = (e) => Math.exp(Math.abs(Math.log(light(getComputedStyle(e).color) / light(behind(e)))));
			return (light(behind(document.body)) < 0.2) + ' ' + [...document.querySelectorAll('a, span, h1, h2')].filter((e) => contrast(e) < 4.5).map((e) => e.outerHTML);
		})()`, strconv.FormatBool(dark)+" ")
	}
}

func TestAPageOfFiftyThousandFunctions(t *testing.T) {
	var stacks strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&stacks, "main;group%d;function%d %d\n", i%7, i, 1+i%100)
	}
	fmt.Fprintf(&stacks, "main%s 500000\n", strings.Repeat(";deep", 5000))
	p := open(t, of(t, stacks.String(), report.Options{}))
	rows := `document.querySelectorAll('#flat .row').length`
	before := p.Eval(rows)
	p.Eval(`new Promise((done) => { const flat = document.querySelector('#flat'); flat.addEventListener('scroll', done); flat.scrollTop = 1e9; })`)
	p.expect(rows+" > "+before, "true")
	p.Click(`document.querySelector('#search')`)
	p.Type("function49900")
	p.Click(named("#flat a", "function49900"))
	p.expectBlock("function49900")
	hash := p.Eval("location.hash")
	p.Open("about:blank")
	p.Open(p.url + hash)
	p.Requests = nil // those two
	p.expectBlock("function49900")
	p.expect(`document.querySelectorAll('*').length < 20000`, "true") // which is what keeps it quick
}

func TestPagesOfOtherKinds(t *testing.T) {
	t.Run("empty", func(t *testing.T) {
		open(t, report.New(profile.New(profile.Options{}), report.Options{})).expectTexts("#total", "0 samples")
	})
	t.Run("a difference", func(t *testing.T) {
		r := of(t, "main;slow 30\n", report.Options{})
		testenv.Must(t, r.Compare(of(t, "main;slow 10\nmain;gone 9\n", report.Options{})))
		open(t, r).expectTexts("#changes .row", "+20+20slow", "-9-9gone", "0+11main")
	})
	t.Run("by thread", func(t *testing.T) {
		p := profile.New(profile.Options{})
		proc := p.AddProcess("p", 1, 0)
		for i, name := range []string{"first", "second"} {
			proc.AddThread(name, i+1, 0).AddSample(0, proc.InternStack([]frame.Frame{frame.Label(p.InternString(name))}), 0)
		}
		page := open(t, report.New(p, report.Options{PerThread: true}))
		page.Eval(`Object.assign(document.querySelector('#part'), { value: 1 }).dispatchEvent(new Event('change'))`)
		page.Click(named("#flat a", "second"))
		page.expectBlock("second")
	})
}

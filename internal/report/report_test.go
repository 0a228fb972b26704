package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/formats/folded"
	"github.com/fxprof/fxprof/internal/report"
	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

func of(t *testing.T, stacks string, options report.Options) *report.Report {
	t.Helper()
	p, err := folded.Read(strings.NewReader(stacks), "demo")
	testenv.Must(t, err)
	return report.New(p, options)
}

func output(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out bytes.Buffer
	testenv.Must(t, write(&out))
	return out.String()
}

const recursive = "main;walk;walk;walk;leaf 6\nmain;walk 3\nmain;leaf 1\n"

func TestText(t *testing.T) {
	testenv.Equal(t, "text", output(t, of(t, recursive, report.Options{}).WriteText), `Flat profile
Total hit count: 10 samples

 Count  Percent  Function
     7    70.0%  leaf
     3    30.0%  walk

Hierarchical profile
Each function has its callers above it and its callees below.

Index     Own   Total  Function
---------------------------------------------------------------
  [1]       0      10  main
                    9      walk [2]
                    1      leaf [3]
---------------------------------------------------------------
                    9      main [1]
                    6      walk [2]
  [2]       3       9  walk
                    6      walk [2]
                    6      leaf [3]
---------------------------------------------------------------
                    6      walk [2]
                    1      main [1]
  [3]       7       7  leaf
`)
}

func TestJSONWithTopAndDepth(t *testing.T) {
	testenv.Equal(t, "JSON", output(t, of(t, recursive, report.Options{Top: 1, Depth: 2}).WriteJSON),
		`{"title":"demo (no time axis)","parts":[{"sampleType":"samples","unit":"count","total":10,"functions":[{"index":2,"name":"leaf","self":7,"total":7,`+
			`"callers":[{"index":1,"name":"walk","count":6},{"index":3,"name":"main","count":1}],"callees":[]}]}]}`+"\n")
}

func TestDiff(t *testing.T) {
	r := of(t, "main;new 2\nmain;slow 30\nmain;same 5\nmain;fast 1\n", report.Options{})
	testenv.Must(t, r.Compare(of(t, "main;slow 10\nmain;same 5\nmain;fast 4\nmain;gone 9\n", report.Options{})))
	testenv.Equal(t, "text", output(t, r.WriteText), `Total hit count: 38 samples, against 28 in the base (+10)

Grew
  Own change    Base     Now  Total change  Function
         +20      10      30           +20  slow
          +2       0       2            +2  new
          +0       0       0           +10  main

Shrank
  Own change    Base     Now  Total change  Function
          -9       9       0            -9  gone
          -3       4       1            -3  fast
`)
}

func TestControlCharactersNeverComeOutRaw(t *testing.T) {
	const name = "a\x1b[2J\u009b\u202e\x7f\nb"
	p := profile.New(profile.Options{Product: name})
	proc := p.AddProcess(name, 1, 0)
	proc.AddThread(name, 1, 0).AddSample(0, proc.InternStack([]frame.Frame{p.InternFrame(profile.FrameInfo{Function: name, Module: name, File: name})}), 0)
	r := report.New(p, report.Options{PerThread: true})
	for _, write := range []func(io.Writer) error{r.WriteText, r.WriteJSON, r.WriteHTML} {
		if text := output(t, write); strings.ContainsFunc(text, func(c rune) bool { return c != '\n' && !unicode.IsGraphic(c) }) || strings.Contains(text, "\nb ") {
			t.Errorf("got %.2000q", text)
		}
	}
	var decoded struct{ Title string }
	testenv.Must(t, json.Unmarshal([]byte(output(t, r.WriteJSON)), &decoded))
	testenv.Equal(t, "in JSON", decoded.Title, name)
}

// inliner has two functions at an odd address.
type inliner struct{}

func (inliner) Resolve(rel []uint32) (all []symtab.Resolution, _ error) {
	for _, address := range rel {
		locations := []symtab.Location{{Function: fmt.Sprint("f", address%5)}, {Function: fmt.Sprint("f", address%3)}}
		all = append(all, symtab.Resolution{Locations: locations[:1+address%2]})
	}
	return all, nil
}

func TestCountsEqualTheViewers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := profile.New(profile.Options{})
	proc := p.AddProcess("p", 1, 0)
	libs := []library.Handle{p.InternLibrary(library.LibraryInfo{Name: "a.so"}), p.InternLibrary(library.LibraryInfo{Name: "b.so"})}
	for tid := range 2 {
		th := proc.AddThread("t", tid+1, 0)
		for i := range 500 + 500*(1-tid) {
			frames := make([]frame.Frame, random.IntN(8))
			for k := range frames {
				frames[k] = frame.RelativeAddressFromInstructionPointer(libs[random.IntN(2)], random.Uint32N(30))
			}
			th.AddWeightedSample(time.Duration(i)*time.Millisecond, proc.InternStack(frames), 0, float64(1+random.IntN(4))/2)
		}
	}
	testenv.Must(t, p.Symbolicate(libs[0], inliner{}))
	v := profiletest.View(t, p)
	for i, part := range report.New(p, report.Options{PerThread: true}).Parts {
		got := map[string]profiletest.Counts{}
		for _, f := range part.Functions {
			got[f.Module+"!"+f.Name] = profiletest.Counts{Self: f.Self, Total: f.Total}
		}
		testenv.Equal(t, "counts", got, v.Functions(i))
	}
}

func TestNamesakesShowTheirFiles(t *testing.T) {
	p := profile.New(profile.Options{})
	proc := p.AddProcess("p", 1, 0)
	th := proc.AddThread("t", 1, 0)
	for _, info := range []profile.FrameInfo{{Function: "init", File: "a.lua", StartLine: 3}, {Function: "init", File: "b.lua"}, {Function: "main", File: "a.lua"}} {
		th.AddSample(0, proc.InternStack([]frame.Frame{p.InternFrame(info)}), 0)
	}
	if text := output(t, report.New(p, report.Options{}).WriteText); !strings.Contains(text, "init  (a.lua:3)\n     1    33.3%  init  (b.lua)\n     1    33.3%  main\n") {
		t.Error(text)
	}

	th.AddSample(0, proc.InternStack([]frame.Frame{
		p.InternFrame(profile.FrameInfo{Function: "init", File: "b.lua"}), p.InternFrame(profile.FrameInfo{Function: "init", File: "c.lua"}),
	}), 0)
	r := report.New(p, report.Options{})
	testenv.Must(t, r.Compare(of(t, "main 1\n", report.Options{})))
	testenv.Equal(t, "as one, in a difference", r.Parts[0].Diff.Grew, []report.Change{{Name: "init", Self: 3, Total: 3, Index: 1}})
}

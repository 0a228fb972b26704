package cpuprofile

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

const (
	tree = `{"nodes": [
		{"id": 2, "hitCount": 5, "callFrame": {"functionName": "", "url": "file:///my%20app/a.js", "lineNumber": 0, "columnNumber": 4}},
		{"id": 1, "hitCount": 1, "callFrame": {"functionName": "(root)", "lineNumber": -1}, "children": [2]}]`
	whole = tree + `, "startTime": 5000, "endTime": 9000, "samples": [2, 1, 2], "timeDeltas": [1000, 1500, -500]}`
)

func TestSamplesKeepTheirTimesAndPlaces(t *testing.T) {
	p, err := Read(strings.NewReader(whole), "file")
	testenv.Must(t, err)
	var got []string
	for s := range profiletest.Threads(p)[0].Samples() {
		stack := p.DescribeStack(s.Stack)
		leaf := stack[len(stack)-1]
		got = append(got, fmt.Sprintf("%v %s %s:%d:%d", s.Time, leaf.Function, leaf.File, leaf.StartLine, leaf.StartColumn))
	}
	testenv.Equal(t, "samples", got, []string{"6ms (anonymous) /my app/a.js:1:5", "7ms (anonymous) /my app/a.js:1:5", "7.5ms (root) :0:0"})
	start, end := p.TimeRange()
	testenv.Equal(t, "length", end-start, 4*time.Millisecond)
	testenv.Equal(t, "period", p.Period(p.SampleTypes()[0]), profile.Period{Amount: 500_000, Type: profile.SampleType{Name: "wall", Unit: "nanoseconds"}})
}

func TestHitsStandInForSamples(t *testing.T) {
	p, err := Read(strings.NewReader(tree+"}"), "file")
	testenv.Must(t, err)
	testenv.Equal(t, "hits", profiletest.Weights(p), map[string]float64{"(root)": 1, "(root);(anonymous)": 5})
	testenv.Equal(t, "no time axis", p.Options().NoTimeAxis, true)
}

func TestACutFileKeepsTheSamplesThatHaveATime(t *testing.T) {
	p, err := Read(strings.NewReader(strings.TrimSuffix(whole, "0]}")), "file")
	testenv.ErrorHas(t, err, "cut short")
	testenv.Equal(t, "samples", profiletest.Weights(p), map[string]float64{"(root)": 1, "(root);(anonymous)": 1})
}

// chainOf returns a file whose samples are all at the end of one chain of calls.
func chainOf(depth, samples int) string {
	var text strings.Builder
	text.WriteString(`{"nodes": [`)
	for id := 1; id < depth; id++ {
		fmt.Fprintf(&text, `{"id": %d, "children": [%d]},`, id, id+1)
	}
	fmt.Fprintf(&text, `{"id": %d}], "samples": [%s%[1]d], "timeDeltas": [%[3]s1]}`, depth, strings.Repeat(fmt.Sprint(depth, ","), samples-1), strings.Repeat("1,", samples-1))
	return text.String()
}

func TestBadInput(t *testing.T) {
	for text, want := range map[string]string{
		tree + `, "samples": [1, 2], "timeDeltas": [1]}`:         "2 samples and 1 timeDeltas",
		tree + `, "samples": [3], "timeDeltas": [1]}`:            "node 3, which is not in the call tree",
		tree + `, "samples": [1], "timeDeltas": [9e15]}`:         "out of range",
		`{"nodes": [{"id": 1}, {"id": 1}]}`:                      "two nodes have the id 1",
		`{"nodes": [{"id": 1, "children": [2, 2]}]}`:             "two parents",
		`{"nodes": [{"id": 1, "hitCount": 1, "children": [1]}]}`: "not in the call tree",
		`{"nodes": [{"id": "1"}]}`:                               "a string where a number should be",
		tree[:50]:                                                "cut short",
		chainOf(1<<15, profile.MaxTotalFrames>>15+1):             "frames in all",
	} {
		p, err := Read(strings.NewReader(text), "file")
		testenv.ErrorHas(t, err, want)
		testenv.Equal(t, want+": a profile too", p != nil, false)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(whole)
	f.Add(tree + "}")
	f.Fuzz(func(t *testing.T, text string) {
		if p, _ := Read(strings.NewReader(text), "file"); p != nil {
			profiletest.JSON(t, p)
		}
	})
}

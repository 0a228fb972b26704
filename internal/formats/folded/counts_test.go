package folded

import (
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

func TestOneCountOrTwo(t *testing.T) {
	type byType = map[string]map[string]float64
	const doubles = "main;a;work 10 30\nmain;b;work 25 5\n"
	two := byType{"before": {"main;a;work": 10, "main;b;work": 25}, "after": {"main;a;work": 30, "main;b;work": 5}}
	for name, c := range map[string]struct {
		text          string
		counts, doubt int
		want          byType
	}{
		"every line has two":        {doubles, 0, 2, two},
		"lines repeat":              {"main;a;work 5 10\nmain;b;work 25 5\nmain;a;work 5 20\n", 0, 2, two},
		"two are asked for":         {doubles, 2, 0, two},
		"one is asked for":          {doubles, 1, 0, byType{"samples": {"main;a;work 10": 30, "main;b;work 25": 5}}},
		"a few names have a number": {"pool 1 3\nmain 2\n", 0, 0, byType{"samples": {"pool 1": 3, "main": 2}}},
		"most names have a number":  {"pool 1 3\npool 2 4\nmain 2\n", 0, 1, byType{"samples": {"pool 1": 3, "pool 2": 4, "main": 2}}},
		"the name is a caller too":  {"pool 1 3\npool 1;job 7 4\n", 0, 1, byType{"samples": {"pool 1": 3, "pool 1;job 7": 4}}},
	} {
		doubt := 0
		p, err := Options{Counts: c.counts, OnDoubt: func(counts int) { doubt = counts }}.Read(strings.NewReader(c.text))
		testenv.Must(t, err)
		got := byType{}
		for _, g := range p.SampleGroups() {
			got[g.Name] = profiletest.Weights(p, g.Threads...)
		}
		testenv.Equal(t, name, got, c.want)
		testenv.Equal(t, name+": doubt", doubt, c.doubt)
	}
	_, err := Options{Counts: 2}.Read(strings.NewReader(doubles + "main 3\n"))
	testenv.ErrorHas(t, err, "line 3 is not a stack and two counts")

	p, err := Read(strings.NewReader(doubles+"main 3"), "file")
	testenv.ErrorHas(t, err, "cut short")
	testenv.Equal(t, "types of a cut file", p.SampleTypes(), []profile.SampleType{after, before})
}

func TestFramesGetCategories(t *testing.T) {
	p, err := Read(strings.NewReader("main.main;runtime.mallocgc;page_fault_[k] 1\n"), "file")
	testenv.Must(t, err)
	names := map[profile.Category]string{}
	for c, info := range p.Categories() {
		names[c] = info.Name
	}
	var got []string
	for s := range profiletest.Threads(p)[0].Samples() {
		for _, f := range p.DescribeStack(s.Stack) {
			got = append(got, names[f.Category])
		}
	}
	testenv.Equal(t, "categories", got, []string{"Own code", "Runtime", "Kernel"})
}

func TestTheLimitOnDepth(t *testing.T) {
	deepest := strings.Repeat("a;", profile.MaxStackDepth-1) + "b 1\n"
	_, err := Read(strings.NewReader(deepest), "file")
	testenv.Must(t, err)
	_, err = Read(strings.NewReader("a;"+deepest), "file")
	testenv.ErrorHas(t, err, "line 1", "deeper than the limit")
}

package viewer

import (
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

func TestAStrayLineIsNoSignOfAnotherVersion(t *testing.T) {
	text := "package p\nfunc small() {}\nfunc large() {\n" + strings.Repeat("small()\n", 20) + "}\n"
	functions := map[int]string{2: "p.large"} // which has inlined small
	for line := 4; line < 24; line++ {
		functions[line] = "p.large"
	}
	testenv.Equal(t, "the same file", linesFitGo(text, functions), true)
	testenv.Equal(t, "with five lines more at its top", linesFitGo(strings.Repeat("\n", 5)+text, functions), false)
}

func TestAFunctionOfAnotherFileSaysNothingOfThisOne(t *testing.T) {
	p := profile.New(profile.Options{})
	proc := p.AddProcess("program", 1, 0)
	th := proc.AddThread("main", 1, 0)
	for _, info := range []profile.FrameInfo{
		{Function: "p.small", File: "small.go", Line: 2},
		{Function: "p.large", File: "small.go", Line: 3, StartFile: "large.go"},
	} {
		th.AddSample(0, proc.ExtendStack(profile.Stack{}, p.InternFrame(info)), 0)
	}
	s, err := sourcesOf(p, nil, nil)
	testenv.Must(t, err)
	testenv.Equal(t, "functions", s.files["small.go"].functions, map[int]string{2: "p.small"})
}

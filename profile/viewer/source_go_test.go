package viewer

import (
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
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

package escape

import (
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

func TestPrintable(t *testing.T) {
	testenv.Equal(t, "text", Printable("é \"x\" \x1b[2J\n\u009b\u202e\xff"), `é "x" \x1b[2J\n\u009b\u202e\xff`)
}

func TestAShellSplitsTheWordsAgain(t *testing.T) {
	words := ShellWords("plain", "", "a b", "it's", "$HOME;*", "\n")
	testenv.Equal(t, words, testenv.Run(t, "sh", "-c", "printf '<%s>' "+words), "<plain><><a b><it's><$HOME;*><\n>")
}

package folded

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

const clean = "main;f(int, char) 2 12\n#1;𝛑 0.5\nmain 3\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"clean":             clean,
		"CRLF and BOM":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline":   strings.TrimSpace(clean),
		"comments":          "# made on day 7\n#\n#more\n\n" + clean + "\n\n",
		"tabs and padding":  "  main ; f(int, char) 2;\t12 \n#1;;𝛑   5e-1\nmain\t1\nmain +2\n",
		"one without stack": clean + " 4\n",
	} {
		p, err := Read(strings.NewReader(text), "file")
		testenv.Must(t, err)
		testenv.Equal(t, name, profiletest.Weights(p), map[string]float64{"main;f(int, char) 2": 12, "#1;𝛑": 0.5, "main": 3})
	}
}

func TestBadInput(t *testing.T) {
	for text, want := range map[string]string{
		"hello world\n" + clean:       "no folded stacks",
		"1\n2\n":                      "no folded stacks",
		clean + "main;work\n" + clean: "line 4 is not a stack and a count",
		clean + "main 1,000\n":        `"main 1,000"`,
		clean + "main NaN\n":          "line 4",
		clean + "main 0x10\n":         "line 4",
		strings.Repeat("a", 5<<20):    "limit of 4 MiB",
	} {
		p, err := Read(strings.NewReader(text), "file")
		if testenv.ErrorHas(t, err, want); p != nil {
			t.Errorf("%s: there is a profile too", want)
		}
	}
	for _, cut := range []io.Reader{
		strings.NewReader("main 3\nmain;wo"),
		io.MultiReader(strings.NewReader("main 3\nmain;work 12"), iotest.ErrReader(io.ErrUnexpectedEOF)), // of 123
	} {
		p, err := Read(cut, "file")
		testenv.ErrorHas(t, err, "cut short")
		testenv.Equal(t, "whole lines", profiletest.Weights(p), map[string]float64{"main": 3})
	}
	failure := errors.New("disk on fire")
	if _, err := Read(iotest.ErrReader(failure), "file"); err != failure {
		t.Errorf("got %v", err)
	}
}

func written(t *testing.T, p *profile.Profile) string {
	var out bytes.Buffer
	testenv.Must(t, Write(&out, p, p.SampleGroups()[0]))
	return out.String()
}

func TestANameNeverSplitsAFrameOrALine(t *testing.T) {
	p := profile.New(profile.Options{})
	proc := p.AddProcess("p", 1, 0)
	th := proc.AddThread("t", 1, 0)
	for i, name := range []string{"[u8; 4]", "two\r\nlines\u2028", "# note", " ", "\x1b[2J"} {
		start := time.Duration(i) * time.Second
		th.AddSpan(start, start+1500*time.Nanosecond, proc.InternStack([]frame.Frame{frame.Label(p.InternString(name))}))
	}
	testenv.Equal(t, "lines", written(t, p), "[u8: 4] 1500\n[unnamed] 1500\n\\x1b[2J 1500\n\\x23 note 1500\ntwo\\r\\nlines 1500\n")
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Fuzz(func(t *testing.T, text string) {
		p, _ := Read(strings.NewReader(text), "file")
		if p == nil {
			return
		}
		profiletest.JSON(t, p)
		first := written(t, p)
		if again, err := Read(strings.NewReader(first), "file"); err == nil && strings.Count(written(t, again), "\n") > strings.Count(first, "\n") {
			t.Errorf("a line was split: %q", first)
		}
	})
}

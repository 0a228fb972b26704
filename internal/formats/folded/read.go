// Package folded reads and writes folded stacks: lines such as "main;work 12".
package folded

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/fileio/textlines"
	"github.com/fxprof/fxprof/internal/note"
	"github.com/fxprof/fxprof/profile"
)

var limits = textlines.Limits{Line: 4 << 20, Total: 1 << 30}

// ErrNotFolded means that the input has no stack before its first fault.
var ErrNotFolded = errors.New("it has no folded stacks")

// Read makes a profile of one track. If the input is cut short, it returns the
// whole lines along with the error.
func Read(r io.Reader, name string) (*profile.Profile, error) {
	p := profile.New(profile.Options{Product: name, ImportedFrom: "folded stacks"})
	proc := p.AddProcess(name, 1, 0)
	th := proc.AddThread(name, 1, 0)
	in := &ending{Reader: r}
	var frames []frame.Frame
	var fault error // of the line before
	hasStack := false
	err := limits.Scan(in, func(number int, line string) error {
		stack, weight, ok := parseLine(line)
		switch {
		case fault != nil:
			return fault
		case isComment(line, ok):
		case !ok:
			fault = fmt.Errorf(`line %d is not a stack and a count, as in "main;work 12": %s`, number, excerpt(line))
		default:
			frames = frames[:0]
			for name := range strings.SplitSeq(stack, ";") {
				if name = strings.TrimSpace(name); name != "" {
					frames, hasStack = append(frames, frame.Label(p.InternString(name))), true
				}
			}
			th.AddWeightedSample(time.Duration(th.SampleCount())*time.Millisecond, proc.InternStack(frames), 0, weight)
		}
		return nil
	})
	note.NoTimeAxis(p)
	switch {
	case !hasStack && (err == nil || err == fault):
		return nil, ErrNotFolded
	case err == nil && (in.broken || fault != nil && in.withinLine()):
		return p, errors.New("it is cut short")
	case err != nil:
		return nil, err
	case fault != nil:
		return nil, fault
	}
	return p, nil
}

// isComment leaves room for a function whose name starts with "#".
func isComment(line string, parses bool) bool {
	return line[0] == '#' && (!parses || line[1] == ' ' || line[1] == '\t')
}

func parseLine(line string) (stack string, weight float64, ok bool) {
	at := strings.LastIndexAny(line, " \t") + 1
	weight, err := strconv.ParseFloat(line[at:], 64)
	return line[:at], weight, err == nil && math.Abs(weight) < 1<<63 && strings.Trim(line[at:], "0123456789.eE+-") == ""
}

func excerpt(line string) string {
	const longest = 60
	if len(line) > longest {
		return "…" + strconv.Quote(line[len(line)-longest:])
	}
	return strconv.Quote(line)
}

// An ending notes how a stream ends. If the stream says itself that it is cut short,
// as gzip can, the last count may lack digits. A byte more keeps that line from parsing.
type ending struct {
	io.Reader
	last   byte
	broken bool
}

func (e *ending) Read(p []byte) (n int, err error) {
	if e.broken && e.withinLine() {
		return copy(p, "?"), io.EOF
	} else if e.broken {
		return 0, io.EOF
	}
	if n, err = e.Reader.Read(p); n > 0 {
		e.last = p[n-1]
	}
	if e.broken = errors.Is(err, io.ErrUnexpectedEOF); e.broken {
		err = nil
	}
	return n, err
}

func (e *ending) withinLine() bool { return e.last != '\n' && e.last != '\r' }

package convert

import (
	"bytes"
	"io"
	"regexp"

	"github.com/fxprof/fxprof/internal/formats/pprofwire"
	"github.com/fxprof/fxprof/internal/perf/perfdata"
	"github.com/fxprof/fxprof/profile"
)

// A Format is a kind of file. Its value is its name for people.
type Format string

// The formats that are both read and written.
const (
	JSON   Format = "processed JSON" // the Firefox Profiler's own format
	Pprof  Format = "pprof"
	Folded Format = "folded stacks"
)

// The formats that are only read.
const (
	GoTrace  Format = "Go execution trace"
	PerfData Format = "perf.data"
)

// A Reader adds a format to those that [Read] knows. That is how a program takes
// OpenTelemetry's profiles, whose module this package does not link.
type Reader struct {
	Format Format
	// Is reports whether the input is in this format. It gets up to the first
	// 64 KiB, decompressed.
	Is func(start []byte) bool
	// Read gets the whole input, decompressed. For input that breaks off, it may
	// return a profile along with the error.
	Read func(io.Reader) (*profile.Profile, error)
}

// startSize is how much of the input decides its format.
const startSize = 64 << 10

var (
	// A folded stack may start with a brace too, as PHP's {main} does.
	jsonStart  = regexp.MustCompile(`^(\x{feff})?\s*(\{\s*("|\}|$)|\[\s*(\{|\]))`)
	traceStart = regexp.MustCompile(`^go 1\.\d+ trace`)
	pprofText  = regexp.MustCompile(`^(\w+ profile: |--- (mutex|contention):|goroutine \d+ \[)`)
)

func isJSLB(start []byte) bool { return bytes.HasPrefix(start, []byte("\xdc\xdfJSLB")) }

// readers returns the formats in the order in which they are tried. The last takes anything.
func (s *source) readers() []Reader {
	return []Reader{
		{PerfData, perfdata.Is, s.readPerfData},
		{GoTrace, traceStart.Match, s.readTrace},
		{Pprof, pprofwire.Is, s.readPprof},
		{JSON, isJSLB, profile.Read},
		{JSON, jsonStart.Match, profile.Read},
		{Pprof, pprofText.Match, refusePprofText},
		{Folded, func([]byte) bool { return true }, s.readFolded},
	}
}

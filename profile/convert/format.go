package convert

import (
	"bytes"
	"fmt"
	"io"
	"regexp"

	"github.com/fxprof/fxprof/internal/fileio/textlines"
	"github.com/fxprof/fxprof/internal/formats/perfscript"
	"github.com/fxprof/fxprof/internal/formats/pprofwire"
	"github.com/fxprof/fxprof/internal/perf/perfdata"
	"github.com/fxprof/fxprof/profile"
)

// A Format is a kind of file. Its value is its name for people.
type Format string

// The formats that are both read and written.
const (
	JSON   Format = "processed JSON" // the Firefox Profiler's own format
	JSLB   Format = "JSLB"           // the same in its binary container, for large profiles
	Pprof  Format = "pprof"
	Folded Format = "folded stacks"
)

// The formats that are only read.
const (
	GoTrace    Format = "Go execution trace"
	PerfData   Format = "perf.data"
	PerfScript Format = "perf script"
	CPUProfile Format = "V8 CPU profile" // a .cpuprofile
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

var traceStart = regexp.MustCompile(`^go 1\.\d+ trace`)

func startsWith(magic string) func([]byte) bool {
	return func(start []byte) bool { return bytes.HasPrefix(start, []byte(magic)) }
}

// readers returns the formats in the order in which they are tried. The last takes anything.
func (s *source) readers() []Reader {
	return []Reader{
		{PerfData, perfdata.Is, s.readPerfData},
		{GoTrace, traceStart.Match, s.readTrace},
		{JSLB, startsWith("\xdc\xdfJSLB"), profile.Read},
		viewerOnly("a Simpleperf trace", startsWith("SIMPLEPERF")),
		{Pprof, pprofwire.Is, s.readPprof},
		viewerOnly("a Chrome trace", isChromeTrace).ofText(),
		viewerOnly("a DHAT profile", isDHAT).ofText(),
		Reader{CPUProfile, isCPUProfile, s.readCPUProfile}.ofText(),
		Reader{JSON, jsonStart.Match, s.readProcessed}.ofText(),
		Reader{PerfScript, perfscript.Is, s.readPerfScript}.ofText(),
		{Folded, func([]byte) bool { return true }, s.readFolded},
	}
}

// viewerOnly recognises a format only to name it.
func viewerOnly(description string, is func([]byte) bool) Reader {
	return Reader{Is: is, Read: func(io.Reader) (*profile.Profile, error) {
		return nil, fmt.Errorf("it is %s, which %w", description, profile.ErrViewerOnly)
	}}
}

// ofText makes a reader of UTF-8 take text however it was saved.
func (r Reader) ofText() Reader {
	return Reader{
		Format: r.Format,
		Is:     func(start []byte) bool { return r.Is(asUTF8(start)) },
		Read:   func(in io.Reader) (*profile.Profile, error) { return r.Read(textlines.AsUTF8(in)) },
	}
}

func asUTF8(start []byte) []byte {
	text, _ := io.ReadAll(textlines.AsUTF8(bytes.NewReader(start))) // Decoding never fails.
	return text
}

// Package input reads a profile from any of the formats that the command takes,
// and tells them apart by their content.
package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/fxprof/fxprof/internal/fileio/compressed"
	"github.com/fxprof/fxprof/internal/formats/folded"
	"github.com/fxprof/fxprof/internal/formats/pprofwire"
	"github.com/fxprof/fxprof/internal/note"
	"github.com/fxprof/fxprof/internal/perf/perfdata"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/pprofconv"
	"github.com/fxprof/fxprof/profile/traceconv"
)

// Options say how to read.
type Options struct {
	SampleType, SplitBy string
	AllMarkers          bool // of a trace
	SymbolDirs          []string
	// Warn receives what the user should know, a line at a time, and Explain what
	// they may want to. Explain may be nil.
	Warn, Explain func(string)
	Progress      *Progress
}

// A Format is a kind of input.
type Format int

// The formats. Whatever is no other is tried as folded stacks.
const (
	Folded Format = iota
	Processed
	Pprof
	Trace
	PerfData
)

// Formats lists them for people.
const Formats = "a processed profile (JSON), pprof, a Go execution trace, perf.data or folded stacks"

var (
	// A folded stack may start with a brace too, as PHP's {main} does.
	processedStart = regexp.MustCompile(`^(\x{feff})?\s*(\{\s*("|\}|$)|\[\s*(\{|\]))`)
	traceStart     = regexp.MustCompile(`^go 1\.\d+ trace`)
	pprofText      = regexp.MustCompile(`^(\w+ profile: |--- (mutex|contention):|goroutine \d+ \[)`)
)

func recognise(start []byte) Format {
	const jslb = "\xdc\xdfJSLB" // which profile.Read explains
	switch {
	case perfdata.Is(start):
		return PerfData
	case traceStart.Match(start):
		return Trace
	case pprofwire.Is(start):
		return Pprof
	case processedStart.Match(start), bytes.HasPrefix(start, []byte(jslb)):
		return Processed
	}
	return Folded
}

// Name returns how messages refer to a path.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// Read reads a file, or standard input for "-". Of input that breaks off, it
// keeps what was whole, and says so in a note.
func Read(path string, options Options) (*profile.Profile, Format, error) {
	s := &source{Options: options, name: filepath.Base(Name(path)), file: os.Stdin, written: endOfTime}
	if path != "-" {
		var err error
		if s.file, err = os.Open(path); err != nil {
			return nil, 0, err
		}
		defer s.file.Close()
	}
	p, format, err := s.read()
	if p != nil && err != nil {
		note.Addf(p, "Damage", "%s is not whole, and this is what could be read of it: %v", s.name, err)
		err = nil
	}
	if err == nil && format != Pprof {
		p, err = chooseMeasure(p, options.SampleType)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", Name(path), err)
	}
	return p, format, nil
}

// endOfTime is when a pipe was written, as its producer may still be running.
var endOfTime = time.Unix(1<<40, 0)

type source struct {
	Options
	name     string
	file     *os.File
	written  time.Time
	seekable bool // it is a file on disk, and not compressed
}

func (s *source) read() (*profile.Profile, Format, error) {
	if stat, err := s.file.Stat(); err == nil && stat.IsDir() {
		return nil, 0, errors.New("it is a directory")
	} else if err == nil && stat.Mode().IsRegular() {
		s.seekable, s.written = true, stat.ModTime()
		s.Progress.start(stat.Size())
	}
	in, err := s.decompress(s.Progress.reader(s.file))
	if err != nil {
		return nil, 0, err
	}
	start, err := in.Peek(4096)
	if len(start) == 0 && err == io.EOF {
		return nil, 0, errors.New("it is empty")
	} else if len(start) == 0 {
		return nil, 0, describeDamage(err)
	}
	var p *profile.Profile
	format := recognise(start)
	switch {
	case s.SplitBy != "" && format != Pprof:
		err = errors.New("--split-by is for pprof files, and this is none")
	case format == Processed:
		p, err = profile.Read(in)
	case format == Pprof:
		p, err = pprofconv.Read(in, pprofconv.Options{SampleType: s.SampleType, SplitBy: s.SplitBy})
	case format == Trace:
		options := traceconv.Options{Name: s.name}
		if s.AllMarkers {
			options.MergeAfter = math.MaxInt
		}
		p, err = traceconv.Read(in, options)
	case format == PerfData:
		p, err = s.readPerfData(in, perfdata.IsPipe(start))
	case pprofText.Match(start):
		err = errors.New("it is pprof's text form: fetch or write the profile without debug=1 or debug=2")
	default:
		if p, err = folded.Read(in, s.name); errors.Is(err, folded.ErrNotFolded) {
			err = errors.New("it is not " + Formats)
		}
	}
	return p, format, err
}

func describeDamage(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut short")
	}
	return err
}

// decompress takes off up to two layers, as a pprof file that is gzipped once more has.
func (s *source) decompress(r io.Reader) (*bufio.Reader, error) {
	const maxLayers = 2
	buffered := func(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(&sticky{Reader: r}, 64<<10) }
	in := buffered(r)
	for range maxLayers {
		content, wasCompressed, err := removeLayer(in)
		if err != nil {
			return nil, describeDamage(err)
		} else if !wasCompressed {
			break
		}
		in, s.seekable = buffered(content), false
	}
	return in, nil
}

func removeLayer(in *bufio.Reader) (content io.Reader, wasCompressed bool, err error) {
	if magic, _ := in.Peek(4); string(magic) == "\x28\xb5\x2f\xfd" {
		content, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(compressed.MaxZstdWindow))
		return content, true, err
	}
	return compressed.Gunzip(in)
}

// A sticky reader repeats its first error, which a Peek would otherwise use up.
type sticky struct {
	io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, err = s.Reader.Read(p)
	}
	s.err = cmp.Or(s.err, err)
	return n, s.err
}

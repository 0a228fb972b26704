package input

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/internal/note"
	"github.com/fxprof/fxprof/internal/perf/perfdata"
	"github.com/fxprof/fxprof/internal/recorder"
	"github.com/fxprof/fxprof/profile"
)

func (s *source) readPerfData(in io.Reader, isPipe bool) (*profile.Profile, error) {
	var f *perfdata.File
	var err error
	switch {
	case isPipe:
		f, err = perfdata.OpenPipe(in)
	case s.seekable:
		f, err = perfdata.Open(s.Progress.readerAt(s.file))
	default: // the build ids that its first records need are at its end
		copied, copyErr := os.CreateTemp("", "fxprof-*.data")
		if copyErr != nil {
			return nil, fmt.Errorf("a perf.data that is compressed or piped needs a temporary copy: %w", copyErr)
		}
		if os.Remove(copied.Name()) != nil { // Windows keeps an open file
			defer os.Remove(copied.Name())
		}
		defer copied.Close()
		size, copyErr := io.Copy(copied, in)
		if copyErr != nil && !errors.Is(copyErr, io.ErrUnexpectedEOF) {
			return nil, copyErr
		}
		s.Progress.start(size)
		f, err = perfdata.Open(s.Progress.readerAt(copied))
	}
	if err != nil {
		return nil, fmt.Errorf("perf.data: %w", err)
	}
	result, err := recorder.Convert(f, s.written, recorder.Preferences{SymbolDirs: s.SymbolDirs, Warn: s.Warn, Explain: s.Explain})
	if result.Lost > 0 {
		note.Addf(result.Profile, "Lost events", "perf lost %d events, so some stacks may be missing or lack names", result.Lost)
	}
	if err != nil && !hasSamples(result.Profile) {
		return nil, fmt.Errorf("perf.data: %w, before its first sample", err)
	}
	return result.Profile, err
}

func hasSamples(p *profile.Profile) bool { return len(measure.Groups(p)) > 0 }

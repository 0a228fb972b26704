package convert

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"time"

	"github.com/fxprof/fxprof/internal/fileio/decompress"
)

// A source is input that is ready to be read in its format.
type source struct {
	Options
	content *bufio.Reader // decompressed
	start   []byte        // of the content
	inPlace io.ReaderAt   // the content once more, or nil if it can be read only once
	written time.Time
}

// endOfTime is when a pipe was written, as its producer may still be running.
var endOfTime = time.Unix(1<<40, 0)

var errCutShort = errors.New("it is cut short")

func open(r io.Reader, o Options) (*source, error) {
	s := &source{Options: o, inPlace: inPlace(r), written: endOfTime}
	if file, ok := r.(fs.File); ok {
		stat, err := file.Stat()
		if err == nil && stat.IsDir() {
			return nil, errors.New("it is a directory")
		} else if err == nil && stat.Mode().IsRegular() {
			s.written = stat.ModTime()
		}
	}
	content, wasCompressed, err := decompress.Open(r)
	if wasCompressed {
		s.inPlace = nil
	}
	if err == nil {
		s.content = content
		s.start, err = content.Peek(decompress.PeekSize)
		s.start = bytes.Clone(s.start) // the next read would overwrite it
	}
	switch {
	case len(s.start) > 0:
		return s, nil
	case err == io.EOF:
		return nil, errors.New("it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errCutShort
	}
	return nil, err
}

// inPlace returns what is left to read of r, or nil if r cannot seek.
func inPlace(r io.Reader) io.ReaderAt {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	at, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, at, math.MaxInt64-at)
}

package convert

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/fxprof/fxprof/internal/fileio/compressed"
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
	err := s.decompress(r)
	if err == nil {
		s.start, err = s.content.Peek(startSize)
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

// decompress takes off up to two layers, as a pprof file that is gzipped once more has.
func (s *source) decompress(r io.Reader) error {
	const maxLayers = 2
	s.content = buffered(r)
	for range maxLayers {
		content, wasCompressed, err := removeLayer(s.content)
		if err != nil || !wasCompressed {
			return err
		}
		s.content, s.inPlace = buffered(content), nil
	}
	return nil
}

func removeLayer(in *bufio.Reader) (content io.Reader, wasCompressed bool, err error) {
	if magic, _ := in.Peek(4); string(magic) == "\x28\xb5\x2f\xfd" {
		content, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(compressed.MaxZstdWindow))
		return content, true, err
	}
	return compressed.Gunzip(in)
}

func buffered(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(&sticky{Reader: r}, startSize) }

// A sticky reader repeats its first error, which a Peek would otherwise use up.
type sticky struct {
	io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.Reader.Read(p)
	}
	return n, s.err
}

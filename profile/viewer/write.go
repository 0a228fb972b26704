package viewer

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/fxprof/fxprof/internal/fileio/compressed"
	"github.com/fxprof/fxprof/profile"
)

// largestJSON is well below the 512 MiB at which the viewer turns to a far slower parser.
// A smaller profile stays JSON, which older copies of the viewer read too.
var largestJSON int64 = 256 << 20

// write returns the file of p with some source added.
func write(p *profile.Profile, texts map[string]string, o Options) ([]byte, error) {
	if len(texts) > 0 {
		p = p.Cut(profile.Selection{}) // a copy, so that no source gets into what the caller saves
	}
	for file, text := range texts {
		p.SetSource(file, text)
	}
	file, err := gzipped(o, func(w io.Writer) (int64, error) { return p.WriteTo(&limitedWriter{w, largestJSON}) })
	if errors.Is(err, errTooLarge) {
		return writeJSLB(p, o)
	}
	return file, err
}

func writeJSLB(p *profile.Profile, o Options) ([]byte, error) { return gzipped(o, p.WriteJSLB) }

func gzipped(o Options, write func(io.Writer) (int64, error)) ([]byte, error) {
	var file bytes.Buffer
	packer := compressed.NewGzipWriter(&file)
	_, err := write(packer)
	if errors.Is(err, profile.ErrMisuse) { // the file is whole
		o.warn(err)
		err = nil
	}
	err = cmp.Or(err, packer.Close())
	return file.Bytes(), err
}

var errTooLarge = errors.New("it is too large")

// A limitedWriter fails once it has been given more than room bytes.
type limitedWriter struct {
	out  io.Writer
	room int64
}

func (w *limitedWriter) Write(b []byte) (int, error) {
	w.room -= int64(len(b))
	if w.room < 0 {
		return 0, errTooLarge
	}
	return w.out.Write(b)
}

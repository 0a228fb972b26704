package live

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/traceconv"
)

// A buffer holds a trace. It never copies to grow, which would show in the heap that is being recorded.
type buffer struct {
	pieces      [][]byte
	size, limit int // a limit of 0 is none
	overflowed  bool
}

func (b *buffer) Write(p []byte) (int, error) {
	if b.overflowed = b.overflowed || b.limit > 0 && b.size+len(p) > b.limit; !b.overflowed {
		b.pieces, b.size = append(b.pieces, bytes.Clone(p)), b.size+len(p)
	}
	return len(p), nil
}

func (b *buffer) reader() io.Reader {
	readers := make([]io.Reader, len(b.pieces))
	for i, piece := range b.pieces {
		readers[i] = bytes.NewReader(piece)
	}
	return io.MultiReader(readers...)
}

func (b *buffer) profile() (*profile.Profile, error) {
	var name string
	if len(os.Args) > 0 {
		name = filepath.Base(os.Args[0])
	}
	p, err := traceconv.Read(b.reader(), traceconv.Options{Name: name})
	if p != nil {
		o := p.Options()
		o.OS, o.LogicalCPUs = runtime.GOOS, runtime.NumCPU()
		p.SetOptions(o)
	}
	return p, err
}

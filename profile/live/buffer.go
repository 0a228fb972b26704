package live

import (
	"bytes"
	"io"
)

// A buffer holds a trace. It never copies to grow, which would show in the heap that is being recorded.
type buffer struct {
	pieces      [][]byte
	size, limit int // a limit of 0 is none
	overflowed  bool
}

func (b *buffer) Write(p []byte) (int, error) {
	b.overflowed = b.overflowed || b.limit > 0 && b.size+len(p) > b.limit
	if !b.overflowed {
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

package input

import (
	"io"
	"sync/atomic"
)

// A Progress counts the bytes that have been read. Any goroutine may ask it.
type Progress struct{ done, total atomic.Int64 }

// Bytes returns a total of 0 if the size of the input is not known.
func (p *Progress) Bytes() (done, total int64) { return p.done.Load(), p.total.Load() }

func (p *Progress) start(total int64) {
	p.done.Store(0)
	p.total.Store(total)
}

func (p *Progress) reader(r io.Reader) io.Reader       { return counted{Progress: p, r: r} }
func (p *Progress) readerAt(r io.ReaderAt) io.ReaderAt { return counted{Progress: p, at: r} }

type counted struct {
	*Progress
	r  io.Reader
	at io.ReaderAt
}

func (c counted) Read(b []byte) (int, error) { return c.count(c.r.Read(b)) }

func (c counted) ReadAt(b []byte, offset int64) (int, error) { return c.count(c.at.ReadAt(b, offset)) }

func (c counted) count(n int, err error) (int, error) {
	c.done.Add(int64(n))
	return n, err
}

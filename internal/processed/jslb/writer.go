package jslb

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
)

// A Writer takes the slabs of a file, one after another. The first error sticks.
type Writer struct {
	out   *bufio.Writer // nil while the slabs are only measured
	slabs []extent
	size  int64 // of the slabs so far, with their padding
	err   error
}

// An extent counts from the first slab.
type extent struct {
	t              Type
	offset, length int64
}

// Write writes a file whose root is the last slab. The table of slabs comes first, so it
// calls emit twice: to measure the slabs, and then to stream them. Both calls must give the same.
// Nothing is written if the file would be past a limit.
func Write(out io.Writer, emit func(*Writer) error) (int64, error) {
	var measured Writer
	if err := emit(&measured); err != nil {
		return 0, err
	}
	header, err := measured.header()
	if err != nil {
		return 0, err
	}
	counted := &countingWriter{out: out}
	w := Writer{out: bufio.NewWriterSize(counted, 32<<10)}
	_, w.err = w.out.Write(header)
	err = cmp.Or(emit(&w), w.err, w.out.Flush())
	if err == nil && (w.size != measured.size || len(w.slabs) != len(measured.slabs)) {
		err = errors.New("the profile changed while it was written")
	}
	return counted.n, err
}

func (w *Writer) header() ([]byte, error) {
	start := aligned(headerSize + entrySize*int64(len(w.slabs)))
	if start+w.size > MaxBytes {
		return nil, fmt.Errorf("the profile takes %d MiB, more than the 4 GiB that JSLB holds: cut it into pieces", (start+w.size)>>20)
	}
	b := append(make([]byte, 0, start), fullMagic...)
	for _, v := range []int{containerVersion, len(w.slabs), len(w.slabs) - 1} {
		b = order.AppendUint32(b, uint32(v))
	}
	for _, s := range w.slabs {
		if s.t == JSON && s.length > MaxJSONBytes {
			return nil, fmt.Errorf("one column takes %d MiB, more than the 512 MiB that the viewer can load: cut the profile into pieces", s.length>>20)
		}
		for _, v := range []int64{int64(s.t), start + s.offset, s.length} {
			b = order.AppendUint32(b, uint32(v))
		}
	}
	return b[:start], nil
}

func aligned(n int64) int64 { return (n + alignment - 1) &^ (alignment - 1) }

// Begin starts a slab, which gets all that is written until the next. It returns its index.
func (w *Writer) Begin(t Type) int {
	var padding [alignment]byte
	w.put(padding[:aligned(w.size)-w.size])
	w.slabs = append(w.slabs, extent{t: t, offset: w.size})
	return len(w.slabs) - 1
}

// Len returns how many slabs have been started.
func (w *Writer) Len() int { return len(w.slabs) }

// Write adds to the current slab.
func (w *Writer) Write(b []byte) (int, error) {
	w.slabs[len(w.slabs)-1].length += int64(len(b))
	w.put(b)
	return len(b), w.err
}

// Numbers adds a slab of n numbers, and returns its index. As their size is known,
// fill is called only when they are streamed.
func (w *Writer) Numbers(t Type, n int, fill func()) int {
	index := w.Begin(t)
	if w.out != nil {
		fill()
		return index
	}
	w.slabs[index].length = int64(n) * int64(t.Size())
	w.size += w.slabs[index].length
	return index
}

func (w *Writer) put(b []byte) {
	w.size += int64(len(b))
	if w.out != nil && w.err == nil {
		_, w.err = w.out.Write(b)
	}
}

type countingWriter struct {
	out io.Writer
	n   int64
}

func (w *countingWriter) Write(b []byte) (int, error) {
	n, err := w.out.Write(b)
	w.n += int64(n)
	return n, err
}

package jslb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
)

// A File is a container in memory.
type File struct {
	data  []byte
	slabs int
	root  int
	used  int64 // bytes of the slabs that have been given out
}

// A Slab is one entry of a File.
type Slab struct {
	Type Type
	Data []byte
}

var errCutShort = errors.New("the JSLB file is cut short")

// Read reads a file as far as its table says that it reaches.
func Read(in io.Reader) (*File, error) {
	f := &File{}
	if err := f.readTo(in, headerSize); err != nil {
		return nil, err
	}
	if string(f.data[:len(fullMagic)]) != fullMagic || order.Uint32(f.data[8:]) != containerVersion {
		return nil, fmt.Errorf("the JSLB container is not of version %d", containerVersion)
	}
	slabs, root := int64(order.Uint32(f.data[12:])), int64(order.Uint32(f.data[16:]))
	end := headerSize + entrySize*slabs
	if err := f.readTo(in, end); err != nil {
		return nil, err
	}
	f.slabs, f.root = int(slabs), int(root)
	for i := range f.slabs {
		e := f.entry(i)
		if e.t > JSON || e.length%int64(e.t.Size()) != 0 || e.offset%int64(e.t.Size()) != 0 {
			return nil, fmt.Errorf("JSLB slab %d has the unknown type %d, or an offset or a length that does not suit it", i, e.t)
		}
		end = max(end, e.offset+e.length)
	}
	if root >= slabs || f.entry(f.root).t != JSON {
		return nil, fmt.Errorf("the JSLB root, slab %d of %d, is missing or is not JSON", root, slabs)
	}
	if err := f.readTo(in, end); err != nil {
		return nil, err
	}
	// A compressed file has its checksum after the data.
	rest, err := io.ReadAll(io.LimitReader(in, 1<<20))
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimLeft(rest, "\x00"), []byte(Magic)) {
		return nil, errors.New("several JSLB files have been joined into one: give each as an input of its own")
	}
	return f, nil
}

// readTo grows with what has arrived, so that a false size costs no memory.
func (f *File) readTo(in io.Reader, end int64) error {
	if end > min(MaxBytes, math.MaxInt) {
		return errors.New("the JSLB file is longer than the limit of 4 GiB")
	}
	for int64(len(f.data)) < end {
		grown := make([]byte, min(end, max(8*int64(len(f.data)), 1<<20)))
		_, err := io.ReadFull(in, grown[copy(grown, f.data):])
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			return errCutShort
		} else if err != nil {
			return err
		}
		f.data = grown
	}
	return nil
}

func (f *File) entry(i int) extent {
	b := f.data[headerSize+entrySize*i:]
	return extent{Type(order.Uint32(b)), int64(order.Uint32(b[4:])), int64(order.Uint32(b[8:]))}
}

// maxReuse bounds how much more than its own size a file can stand for, by
// referring to a slab many times or in a circle.
const maxReuse = 4

// Slab returns the slab that a reference names.
func (f *File) Slab(index int64) (Slab, error) {
	if index < 0 || index >= int64(f.slabs) {
		return Slab{}, fmt.Errorf("there is no JSLB slab %d", index)
	}
	e := f.entry(int(index))
	f.used += e.length
	if f.used > maxReuse*int64(len(f.data)) {
		return Slab{}, fmt.Errorf("the JSLB slabs are used so often that they stand for more than the limit of %d times the file", maxReuse)
	}
	return Slab{e.t, f.data[e.offset:][:e.length]}, nil
}

// Len returns how many numbers the slab has.
func (s Slab) Len() int { return len(s.Data) / s.Type.Size() }

// At returns number i, as the viewer would use it.
func (s Slab) At(i int) float64 {
	switch s.Type {
	case Int8:
		return float64(int8(s.Data[i]))
	case Int16:
		return float64(int16(order.Uint16(s.Data[2*i:])))
	case Uint16:
		return float64(order.Uint16(s.Data[2*i:]))
	case Int32:
		return float64(int32(order.Uint32(s.Data[4*i:])))
	case Uint32:
		return float64(order.Uint32(s.Data[4*i:]))
	case Float32:
		return float64(math.Float32frombits(order.Uint32(s.Data[4*i:])))
	case Float64:
		return math.Float64frombits(order.Uint64(s.Data[8*i:]))
	case Int64:
		return float64(int64(order.Uint64(s.Data[8*i:])))
	case Uint64:
		return float64(order.Uint64(s.Data[8*i:]))
	}
	return float64(s.Data[i])
}

// Text returns the root's JSON with each JSON slab in the place of its reference.
// References to numbers stay, for [File.Slab].
func (f *File) Text() io.Reader {
	root, _ := f.Slab(int64(f.root)) // Read has checked it
	return &splicer{file: f, unread: [][]byte{root.Data}}
}

type splicer struct {
	file   *File
	ready  []byte   // text without a reference to JSON
	unread [][]byte // the rest of each open slab, innermost last
}

func (s *splicer) Read(b []byte) (int, error) {
	for len(s.ready) == 0 {
		if len(s.unread) == 0 {
			return 0, io.EOF
		}
		if err := s.advance(); err != nil {
			return 0, err
		}
	}
	n := copy(b, s.ready)
	s.ready = s.ready[n:]
	return n, nil
}

// A key in quotes cannot be inside a JSON string, where its quotes would be escaped.
var quotedKey = []byte(`"` + ReferenceKey + `"`)

const maxOpenSlabs = 64

// cutIndex takes what follows the key of a reference off text.
func cutIndex(text []byte) (index int64, rest []byte, ok bool) {
	value, hasColon := bytes.CutPrefix(bytes.TrimSpace(text[:min(len(text), 64)]), []byte(":"))
	digits, _, closed := bytes.Cut(value, []byte("}"))
	index, err := strconv.ParseInt(string(bytes.TrimSpace(digits)), 10, 64)
	if !hasColon || !closed || err != nil || index < 0 {
		return 0, nil, false
	}
	return index, text[bytes.IndexByte(text, '}')+1:], true
}

// advance makes the text up to the next reference ready.
func (s *splicer) advance() error {
	top := &s.unread[len(s.unread)-1]
	text := *top
	at := bytes.Index(text, quotedKey)
	if at < 0 {
		s.ready, s.unread = text, s.unread[:len(s.unread)-1]
		return nil
	}
	keyEnd := at + len(quotedKey)
	s.ready, *top = text[:keyEnd], text[keyEnd:]
	before, opens := bytes.CutSuffix(bytes.TrimRight(text[:at], " \t\r\n"), []byte("{"))
	index, rest, closes := cutIndex(text[keyEnd:])
	if !opens || !closes || index < int64(s.file.slabs) && s.file.entry(int(index)).t != JSON {
		return nil
	}
	slab, err := s.file.Slab(index)
	if err != nil {
		return err
	}
	if len(s.unread) == maxOpenSlabs {
		return fmt.Errorf("the JSLB slabs refer to each other deeper than the limit of %d levels", maxOpenSlabs)
	}
	s.ready, *top = before, rest
	s.unread = append(s.unread, slab.Data)
	return nil
}

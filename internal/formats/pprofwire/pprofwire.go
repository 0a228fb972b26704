// Package pprofwire looks at the outermost fields of a pprof file: to recognise
// one, to bound what parsing it costs, and to save what it can of a broken one.
package pprofwire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	pprof "github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
	"github.com/fxprof/fxprof/internal/fileio/compressed"
)

const (
	maxSize   = 128 << 20
	maxFields = 1 << 22
)

// Fields of the message Profile.
const (
	fieldSampleType = 1
	fieldString     = 6
	lastField       = 31 // leaves room for new ones
)

const wireNumber, wireBytes = 0, 2

// An outline is what the start of some data holds.
type outline struct {
	whole  int // bytes, up to the end of the last whole field
	fields int
	counts [lastField + 1]int
	alien  bool // it has something that no pprof file has
}

func outlineOf(data []byte) (o outline) {
	for s := (bytescan.Scanner{Rest: data}); len(s.Rest) > 0 && o.fields <= maxFields; {
		tag := s.ULEB()
		field, wire, size := tag>>3, tag&7, s.ULEB()
		if o.alien = field == 0 || field > lastField || wire != wireBytes && (wire != wireNumber || field <= fieldString); o.alien {
			break
		}
		if wire == wireBytes {
			s.Bytes(size)
		}
		if s.Short {
			break
		}
		o.whole = len(data) - len(s.Rest)
		o.fields++
		o.counts[field]++
	}
	return o
}

// Is reports whether data is the start of a pprof file that is not compressed.
func Is(data []byte) bool {
	// Text can pass for fields, but has none of the small bytes that start a nested one.
	o := outlineOf(data)
	return !o.alien && o.fields > 0 && bytes.ContainsAny(data[:o.whole], "\x00\x01\x02\x08\x10")
}

var errCutShort = errors.New("it is cut short")

// Parse reads a file, gzipped or not. It returns both results if the file is cut
// short within its names, which come last.
func Parse(r io.Reader) (*pprof.Profile, error) {
	data, err := decompress(r)
	cut := errors.Is(err, io.ErrUnexpectedEOF)
	if err != nil && !cut {
		return nil, err
	}
	o := outlineOf(data)
	switch {
	case len(data) == 0 && !cut:
		return nil, errors.New("it is empty")
	case o.alien:
		return nil, errors.New("it is corrupt, or not in pprof's binary format")
	case o.fields > maxFields:
		return nil, fmt.Errorf("it has more than the limit of %d samples, locations, functions and strings", maxFields)
	case !cut && o.whole == len(data):
		return parse(data)
	}
	// Empty strings stand in for the lost ones. Each function has three, and a sample seldom more.
	lost := 3*(o.fields-o.counts[fieldString]) + 8
	p, _ := parse(append(data[:o.whole], bytes.Repeat([]byte{fieldString<<3 | wireBytes, 0}, lost)...))
	if p == nil || o.counts[fieldString] == 0 || o.counts[fieldSampleType] == 0 {
		return nil, fmt.Errorf("%w before its names, which come last, so nothing in it is whole", errCutShort)
	}
	return p, fmt.Errorf("%w within its names, so some functions may show as addresses", errCutShort)
}

func decompress(r io.Reader) ([]byte, error) {
	content, _, err := compressed.Gunzip(bufio.NewReader(r))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(content, maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxSize>>20)
	}
	return data, err
}

func parse(data []byte) (*pprof.Profile, error) {
	p, err := pprof.ParseUncompressed(data)
	if err == nil {
		err = p.CheckValid()
	}
	if err != nil {
		return nil, fmt.Errorf("it is corrupt: %w", err)
	}
	return p, nil
}

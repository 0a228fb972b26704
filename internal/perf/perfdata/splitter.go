package perfdata

import (
	"fmt"
	"io"
)

const headerSize = 8

// A splitter cuts a stream into records. It reads only when it has no whole record left.
type splitter struct {
	r          io.Reader
	chunks     *chunks
	buffer     []byte
	inUse      bool // buffer holds records that have yet to be handled
	start, end int
	offset     int64 // of start in the stream
	err        error
	unfinished bool // the stream is known to lack its end
}

func newSplitter(r io.Reader, c *chunks) *splitter {
	return &splitter{r: r, chunks: c, buffer: make([]byte, chunkSize)}
}

// keepChunk keeps the latest record valid until the end of the next round.
func (s *splitter) keepChunk() { s.inUse = true }

// next returns a record that is valid until the next call, or io.EOF after the last.
func (s *splitter) next() ([]byte, error) {
	if err := s.fill(headerSize); err != nil {
		return nil, err
	}
	size := int(le.Uint16(s.buffer[s.start+6:]))
	if size < headerSize {
		return nil, fmt.Errorf("it is corrupt: the record at byte %d of its data has a size of %d", s.offset, size)
	}
	if err := s.fill(size); err != nil {
		return nil, err
	}
	s.advance(size)
	return s.buffer[s.start-size : s.start], nil
}

// unread takes back the last call of next.
func (s *splitter) unread(record []byte) { s.advance(-len(record)) }

func (s *splitter) advance(n int) { s.start, s.offset = s.start+n, s.offset+int64(n) }

// skip passes over data that follows a record without counting in its size.
func (s *splitter) skip(n uint64) error {
	for n > 0 {
		if err := s.fill(1); err != nil {
			return cutShort(err)
		}
		step := min(n, uint64(s.end-s.start))
		s.advance(int(step))
		n -= step
	}
	return nil
}

func (s *splitter) fill(n int) error {
	for s.end-s.start < n {
		if s.err == io.EOF && s.start == s.end && !s.unfinished {
			return io.EOF
		} else if s.err != nil {
			return cutShort(s.err)
		}
		if s.start+n > len(s.buffer) {
			s.makeRoom()
		}
		var read int
		read, s.err = s.r.Read(s.buffer[s.end:])
		s.end += read
	}
	return nil
}

// makeRoom moves the part of a record that has been read to the start of a chunk.
func (s *splitter) makeRoom() {
	part := s.buffer[s.start:s.end]
	if s.inUse {
		s.buffer, s.inUse = s.chunks.exchange(s.buffer), false
	}
	s.start, s.end = 0, copy(s.buffer, part)
}

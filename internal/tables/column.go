package tables

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Chunks double in size, so that a short column is small and a long one is
// never copied.
const (
	firstChunk = 32
	lastChunk  = 64 << 10
)

// A Column is a growing list of numbers, stored as varints and read in order.
// The zero Column is empty.
type Column struct {
	tail []byte
	full [][]byte
}

// Append adds v.
func (c *Column) Append(v uint64) {
	n := len(c.tail)
	if v >= 1<<28 || cap(c.tail)-n < binary.MaxVarintLen64 {
		c.appendSlow(v)
		return
	}
	// Lengths vary at random, so this avoids a branch for each byte.
	size := uint(bits.Len32(uint32(v)|1)+6) / 7
	spread := v&0x7f | v<<1&0x7f00 | v<<2&0x7f_0000 | v<<3&0x7f00_0000
	binary.LittleEndian.PutUint32(c.tail[n:n+4], uint32(spread)|0x80_8080>>(32-8*size))
	c.tail = c.tail[:n+int(size)]
}

func (c *Column) appendSlow(v uint64) {
	if cap(c.tail)-len(c.tail) < binary.MaxVarintLen64 {
		if len(c.tail) > 0 {
			c.full = append(c.full, c.tail)
		}
		c.tail = make([]byte, 0, min(max(2*cap(c.tail), firstChunk), lastChunk))
	}
	c.tail = binary.AppendUvarint(c.tail, v)
}

// AppendSigned adds a number that may be negative.
func (c *Column) AppendSigned(v int64) { c.Append(uint64(v<<1) ^ uint64(v>>63)) }

// AppendFloat adds any float64. Whole numbers stay short.
func (c *Column) AppendFloat(v float64) {
	if math.Abs(v) < 1<<53 && v == math.Trunc(v) {
		c.AppendSigned(int64(v) * 2)
		return
	}
	c.AppendSigned(1)
	c.Append(math.Float64bits(v))
}

// Empty reports whether nothing has been added.
func (c *Column) Empty() bool { return len(c.tail) == 0 }

// Reader returns a reader of the numbers added so far.
func (c *Column) Reader() Reader { return Reader{later: c.full, tail: c.tail} }

// A Reader walks a Column. Each number must be read the way it was added.
// Past the end it returns zeros.
type Reader struct {
	chunk []byte
	at    int
	later [][]byte
	tail  []byte
}

// Next reads what Append added.
func (r *Reader) Next() uint64 {
	if r.at+4 <= len(r.chunk) {
		word := binary.LittleEndian.Uint32(r.chunk[r.at:])
		if ends := ^word & 0x8080_8080; ends != 0 {
			r.at += bits.TrailingZeros32(ends)>>3 + 1
			word &= ends ^ (ends - 1)
			return uint64(word&0x7f | word&0x7f00>>1 | word&0x7f_0000>>2 | word&0x7f00_0000>>3)
		}
	}
	return r.nextSlow()
}

func (r *Reader) nextSlow() uint64 {
	if r.at == len(r.chunk) {
		r.at = 0
		if len(r.later) > 0 {
			r.chunk, r.later = r.later[0], r.later[1:]
		} else {
			r.chunk, r.tail = r.tail, nil
		}
	}
	v, size := binary.Uvarint(r.chunk[r.at:])
	r.at += size
	return v
}

// NextSigned reads what AppendSigned added.
func (r *Reader) NextSigned() int64 {
	v := r.Next()
	return int64(v>>1) ^ -int64(v&1)
}

// NextFloat reads what AppendFloat added.
func (r *Reader) NextFloat() float64 {
	if v := r.NextSigned(); v != 1 {
		return float64(v / 2)
	}
	return math.Float64frombits(r.Next())
}

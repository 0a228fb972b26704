package tables

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// BlockSize is the most numbers in one block.
const BlockSize = 512

// None is the one number that Blocks keeps apart, so that it widens no block.
const None = math.MinInt64

// Blocks is a list of numbers that is written and read a block at a time. Each
// block has as many bytes for each number as its range needs, which may be none.
// That decodes several times faster than a Column. The zero Blocks is empty.
type Blocks struct {
	// Min and Max are of the numbers other than None, if there are any.
	Min, Max           int64
	HasNumber, HasNone bool

	blocks []block
	room   []byte // for the next blocks
}

type block struct {
	data  []byte // with 8 bytes to spare, so that any number can be read as a word
	base  int64
	none  uint64 // what stands for None, counted from base
	count int32
	width uint8
}

// Append adds a block of up to BlockSize numbers.
func (b *Blocks) Append(numbers []int64) {
	// None wraps around to be the largest, and is the smallest as it is.
	beforeLow, high, least := int64(math.MaxInt64), int64(None), int64(math.MaxInt64)
	for _, v := range numbers {
		beforeLow, high, least = min(beforeLow, v-1), max(high, v), min(least, v)
	}
	next := block{base: beforeLow + 1, count: int32(len(numbers))}
	span := uint64(high - next.base)
	next.none = span + 1
	if high == None {
		next.none = 0
	} else if b.HasNumber {
		b.Min, b.Max = min(b.Min, next.base), max(b.Max, high)
	} else {
		b.Min, b.Max, b.HasNumber = next.base, high, true
	}
	if least == None {
		b.HasNone, span = true, next.none
	}
	if width := (bits.Len64(span) + 7) / 8; width > 0 {
		size := width * len(numbers)
		if len(b.room) < size+8 {
			b.room = make([]byte, (size+8)*min(len(b.blocks)+1, 32))
		}
		next.data, next.width, b.room = b.room[:size+8], uint8(width), b.room[size:]
		for i, v := range numbers {
			binary.LittleEndian.PutUint64(next.data[i*width:], min(uint64(v-next.base), next.none))
		}
	}
	b.blocks = append(b.blocks, next)
}

// Len returns the number of blocks.
func (b *Blocks) Len() int { return len(b.blocks) }

// Block returns the numbers of block i, in the space of into if that has enough.
func (b *Blocks) Block(i int, into []int64) []int64 {
	from := b.blocks[i]
	if cap(into) < int(from.count) {
		into = make([]int64, from.count)
	}
	into = into[:from.count]
	if from.width == 0 {
		for k := range into {
			into[k] = from.base
		}
		return into
	}
	width, mask := int(from.width), uint64(math.MaxUint64)>>(64-8*from.width)
	for k := range into {
		offset := binary.LittleEndian.Uint64(from.data[k*width:]) & mask
		v := from.base + int64(offset)
		if offset == from.none {
			v = None
		}
		into[k] = v
	}
	return into
}

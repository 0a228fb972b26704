package jsonstream

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// NullInRun is what Run gives for null.
const NullInRun = math.MinInt64

// Run is the fast way through an array of numbers. Within the body of Elements, it
// reads elements for as long as they are short and plain and have a comma right
// after them, and returns how many it has put into out. So an element always
// follows, which the body must read in the usual way.
//
// It takes null, and numbers that are whole once multiplied by 10^decimals, which
// may be up to 7. If decimals is negative it takes only null, and true and false as 1 and 0.
func (r *Reader) Run(out []int64, decimals int) (n int) {
	const (
		longest             = 32
		null, yes, no       = 0x2c_6c6c756e, 0x2c_65757274, 0x2c_65736c6166 // each with its comma
		fiveBytes, sixBytes = 1<<40 - 1, 1<<48 - 1
	)
	buf, at, scale := r.buf, r.at, powersOfTen[max(decimals, 0)]
	for ; n < len(out) && at+longest <= len(buf); n++ {
		text := (*[longest]byte)(buf[at:])
		word := binary.LittleEndian.Uint64(text[:])
		if word&fiveBytes == null {
			out[n], at = NullInRun, at+5
			continue
		}
		if decimals < 0 {
			if word&sixBytes == no {
				out[n], at = 0, at+6
			} else if word&fiveBytes == yes {
				out[n], at = 1, at+5
			} else {
				break
			}
			continue
		}
		if digit := uint16(word) - (','<<8 | '0'); digit < 10 { // whole columns are like this
			out[n], at = int64(uint64(digit)*scale), at+2
			continue
		}
		end, sign := 0, int64(1)
		if text[0] == '-' {
			end, sign, word = 1, -1, binary.LittleEndian.Uint64(text[1:])
		}
		// A branch that is guessed right lets the CPU go on without waiting for the length.
		v, length := uint64(uint16(word)-('.'<<8|'0')), 1
		if v >= 10 {
			v, length = leadingDigits(word)
			if length == 0 || length > 1 && byte(word) == '0' {
				break
			}
		}
		v, end = v*scale, (end+length)&15
		if text[end] == '.' {
			fraction, length := leadingDigits(binary.LittleEndian.Uint64(text[end+1:]))
			if length == 0 || length > decimals {
				break
			}
			v, end = v+fraction*powersOfTen[decimals-length], end+1+length
		}
		if text[end&31] != ',' {
			break
		}
		out[n], at = sign*int64(v), at+end+1
	}
	r.at = at
	r.path[len(r.path)-1].index += n
	return n
}

// leadingDigits returns the value of the digits that 8 bytes of text start with, without a branch.
func leadingDigits(word uint64) (v uint64, length int) {
	const ones = 0x01010101_01010101
	word ^= '0' * ones
	length = bits.TrailingZeros64(((word+0x76*ones)|word)&(0x80*ones)) >> 3
	word = (word << (64 - 8*uint(length))) * (10<<8 + 1) >> 8 & 0x00ff00ff_00ff00ff
	return (word * (100<<16 + 1) >> 16 & 0x0000ffff_0000ffff) * (10_000<<32 + 1) >> 32, length
}

package jsonstream

import (
	"math"
	"math/bits"
	"strconv"
)

// maxNumber is the length of the longest number that a Reader takes.
const maxNumber = 512

// A Number is a JSON number as decimal digits, so that milliseconds become
// nanoseconds without a detour through binary fractions.
type Number struct {
	digits   uint64 // the first 19 that are significant
	exponent int32  // of ten
	negative bool
}

// Number reads a number.
func (r *Reader) Number() Number {
	const fullAt = 1e18 // one more digit would be the twentieth
	r.peek()
	r.need(maxNumber)
	text := r.buf[r.at:min(r.at+maxNumber, len(r.buf))]
	var n Number
	i := 0
	n.negative = len(text) > 0 && text[0] == '-'
	if n.negative {
		i++
	}
	start := i
	for ; i < len(text) && text[i]-'0' < 10; i++ {
		if n.digits < fullAt {
			n.digits = n.digits*10 + uint64(text[i]-'0')
		} else {
			n.exponent++
		}
	}
	ok := i == start+1 || i > start && text[start] != '0'
	if ok && i < len(text) && text[i] == '.' {
		i++
		for start = i; i < len(text) && text[i]-'0' < 10; i++ {
			if n.digits < fullAt {
				n.digits, n.exponent = n.digits*10+uint64(text[i]-'0'), n.exponent-1
			}
		}
		ok = i > start
	}
	if ok && i < len(text) && text[i]|0x20 == 'e' {
		exponent, length := parseExponent(text[i+1:])
		n.exponent, i, ok = n.exponent+exponent, i+1+length, length > 0
	}
	r.at += i
	if i == maxNumber {
		r.Fail("a number is longer than the limit of %d characters", maxNumber)
	} else if !ok {
		r.unexpected("a well-formed number")
	}
	return n
}

// parseExponent returns a length of 0 if text does not start with one.
func parseExponent(text []byte) (exponent int32, length int) {
	const beyondFloat = 1e6
	sign, i := int32(1), 0
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		i++
		if text[0] == '-' {
			sign = -1
		}
	}
	for ; i < len(text) && text[i]-'0' < 10; i++ {
		exponent, length = min(exponent*10+int32(text[i]-'0'), beyondFloat), i+1
	}
	return sign * exponent, length
}

var powersOfTen = func() (powers [20]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// Scaled returns n times 10^decimals, rounded. It says whether nothing was lost
// in rounding, and whether the result fits.
func (n Number) Scaled(decimals int) (v int64, exact, fits bool) {
	magnitude, exact := n.digits, true
	switch e := int(n.exponent) + decimals; {
	case e == 0 || magnitude == 0:
	case e >= len(powersOfTen):
		return 0, false, false
	case e > 0:
		var overflow uint64
		overflow, magnitude = bits.Mul64(magnitude, powersOfTen[e])
		if overflow != 0 {
			return 0, false, false
		}
	case -e >= len(powersOfTen):
		return 0, false, true
	default:
		unit := powersOfTen[-e]
		magnitude, exact = (magnitude+unit/2)/unit, magnitude%unit == 0
	}
	if n.negative {
		return -int64(magnitude), exact, magnitude <= -math.MinInt64
	}
	return int64(magnitude), exact, magnitude <= math.MaxInt64
}

// Float returns n as a float64, which is infinite if n is too large.
func (n Number) Float() float64 {
	if n.exponent != 0 {
		v, _ := strconv.ParseFloat(n.String(), 64)
		return v
	}
	if n.negative {
		return -float64(n.digits)
	}
	return float64(n.digits)
}

// String returns n as JSON.
func (n Number) String() string {
	var text []byte
	if n.negative {
		text = append(text, '-')
	}
	text = strconv.AppendUint(text, n.digits, 10)
	if n.exponent != 0 {
		text = strconv.AppendInt(append(text, 'e'), int64(n.exponent), 10)
	}
	return string(text)
}

package jsonstream

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

const (
	writeBuffer = 64 << 10
	// numberRoom holds any number, its comma, and the overshoot of storing eight
	// bytes at once.
	numberRoom = 48
)

// A Writer writes JSON. Each value brings a comma, which End takes back, so a
// loop needs no special first turn. The first error sticks.
type Writer struct {
	buf     []byte
	n       int // bytes of buf in use
	out     io.Writer
	written int64
	err     error
}

// NewWriter returns a Writer to out.
func NewWriter(out io.Writer) *Writer {
	return &Writer{buf: make([]byte, writeBuffer), out: out}
}

// Marshal returns the one small value that write produces.
func Marshal(write func(*Writer)) []byte {
	var out bytes.Buffer
	w := &Writer{buf: make([]byte, 4*numberRoom), out: &out}
	write(w)
	w.Finish()
	return out.Bytes()
}

// Finish ends the outermost value, and returns the bytes written and the first error.
func (w *Writer) Finish() (int64, error) {
	w.dropComma()
	w.flush()
	return w.written, w.err
}

// Fail makes err the Writer's error, unless it has one.
func (w *Writer) Fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// flush runs before a write and never after one, so that the last comma is
// always still in the buffer.
func (w *Writer) flush() {
	if w.err == nil {
		n, err := w.out.Write(w.buf[:w.n])
		if err == nil && n < w.n {
			err = io.ErrShortWrite
		}
		w.written, w.err = w.written+int64(n), err
	}
	w.n = 0
}

func (w *Writer) dropComma() {
	if w.n > 0 && w.buf[w.n-1] == ',' {
		w.n--
	}
}

func (w *Writer) text(s string) {
	for len(s) > 0 {
		if w.n == len(w.buf) {
			w.flush()
		}
		n := copy(w.buf[w.n:], s)
		w.n, s = w.n+n, s[n:]
	}
}

// BeginArray starts an array.
func (w *Writer) BeginArray() { w.text("[") }

// EndArray ends an array.
func (w *Writer) EndArray() { w.dropComma(); w.text("],") }

// BeginObject starts an object.
func (w *Writer) BeginObject() { w.text("{") }

// EndObject ends an object.
func (w *Writer) EndObject() { w.dropComma(); w.text("},") }

// Key starts a member of an object. It returns w, for writing the value.
func (w *Writer) Key(key string) *Writer {
	w.String(key)
	w.buf[w.n-1] = ':'
	return w
}

// Raw writes a value that is already JSON.
func (w *Writer) Raw(value string) { w.text(value); w.text(",") }

// Repeat writes an array of n times the same JSON value.
func (w *Writer) Repeat(value string, n int) {
	const batch = 256
	run := strings.Repeat(value+",", min(n, batch))
	w.BeginArray()
	for ; n > 0; n -= batch {
		w.text(run[:min(n, batch)*(len(value)+1)])
	}
	w.EndArray()
}

// Null writes null.
func (w *Writer) Null() { w.text("null,") }

// Bool writes true or false.
func (w *Writer) Bool(v bool) { w.Raw(strconv.FormatBool(v)) }

// String writes s, with each run of bytes that are not UTF-8 replaced by U+FFFD.
func (w *Writer) String(s string) {
	const hex = "0123456789abcdef"
	s = ValidUTF8(s)
	w.text(`"`)
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		w.text(s[start:i])
		start = i + 1
		switch c {
		case '"', '\\':
			w.text(`\`)
			start = i
		case '\n':
			w.text(`\n`)
		case '\t':
			w.text(`\t`)
		default:
			w.text(`\u00`)
			w.text(hex[c>>4:][:1])
			w.text(hex[c&15:][:1])
		}
	}
	w.text(s[start:])
	w.text(`",`)
}

// ValidUTF8 returns the text that String writes for s.
func ValidUTF8(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// room returns the buffer's free part, which is large enough for a number.
func (w *Writer) room() *[numberRoom]byte {
	if len(w.buf)-w.n < numberRoom {
		w.flush()
	}
	return (*[numberRoom]byte)(w.buf[w.n:])
}

// Uint writes v.
func (w *Writer) Uint(v uint64) {
	b := w.room()
	n := putUint(b, v)
	b[n] = ','
	w.n += n + 1
}

// Int writes v.
func (w *Writer) Int(v int64) { w.Uint(w.sign(v)) }

// sign writes the sign of v and returns its magnitude.
func (w *Writer) sign(v int64) uint64 {
	if v < 0 {
		w.text("-")
		return -uint64(v)
	}
	return uint64(v)
}

// Float writes a finite v.
func (w *Writer) Float(v float64) {
	if math.Abs(v) < 1<<53 && v == math.Trunc(v) {
		w.Int(int64(v))
		return
	}
	b := w.room()
	w.n += len(append(strconv.AppendFloat(b[:0], v, 'g', -1, 64), ','))
}

// Millis writes nanoseconds as milliseconds, exactly.
func (w *Writer) Millis(nanos int64) { w.UnsignedMillis(w.sign(nanos)) }

// UnsignedMillis is Millis for the difference of two ordered times, which may
// not fit an int64.
func (w *Writer) UnsignedMillis(nanos uint64) { w.decimal(nanos/1e6, nanos%1e6*100) }

// Micros writes nanoseconds as microseconds, exactly.
func (w *Writer) Micros(nanos int64) {
	magnitude := w.sign(nanos)
	w.decimal(magnitude/1e3, magnitude%1e3*1e5)
}

// decimal writes whole + fraction/1e8.
func (w *Writer) decimal(whole, fraction uint64) {
	b := w.room()
	n := putUint(b, whole)
	if fraction != 0 {
		digits := eightDigits(fraction)
		b[n] = '.'
		binary.LittleEndian.PutUint64(b[n+1:], digits|asciiZeros)
		n += 9 - bits.LeadingZeros64(digits)>>3
	}
	b[n] = ','
	w.n += n + 1
}

const asciiZeros = 0x3030_3030_3030_3030

func putUint(b *[numberRoom]byte, v uint64) int {
	if v >= 1e8 {
		return len(strconv.AppendUint(b[:0], v, 10))
	}
	digits := eightDigits(v)
	zeros := bits.TrailingZeros64(digits|1<<56) >> 3
	binary.LittleEndian.PutUint64(b[:], (digits|asciiZeros)>>(zeros*8&63))
	return 8 - zeros
}

// eightDigits spreads the decimal digits of v < 1e8 over eight bytes, the first
// digit lowest. It divides all lanes of the word at once: by 1e4, 100, then 10.
func eightDigits(v uint64) uint64 {
	high := v / 1e4
	fours := high | (v-high*1e4)<<32
	high = fours * 10486 >> 20 & 0x7f_0000_007f
	twos := high | (fours-high*100)<<16
	high = twos * 103 >> 10 & 0x000f_000f_000f_000f
	return high | (twos-high*10)<<8
}

// HexString writes v as a string such as "0x1a2b".
func (w *Writer) HexString(v uint64) {
	text := strconv.AppendUint(append(w.room()[:0], `"0x`...), v, 16)
	w.n += len(append(text, `",`...))
}

package jsonstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
)

// Limits that keep hostile input from taking all the time or memory.
const (
	MaxBytes      = 1 << 30
	MaxDepth      = 64
	MaxWhitespace = 1 << 20 // in one run
	MaxString     = 1 << 26
	MaxValues     = 1 << 22 // in one result of Raw or Value
)

const readBuffer = 64 << 10

// A Kind is a type of JSON value.
type Kind uint8

// The kinds. Invalid is the kind of whatever follows an error.
const (
	Invalid Kind = iota
	Null
	Bool
	Numeric
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"missing", "null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// A Reader reads JSON a value at a time. After the first error, which sticks,
// loops end and values are zero.
type Reader struct {
	// InvalidUTF8, if set, is called for each string that is not UTF-8.
	InvalidUTF8 func()
	// Limit is how many bytes it reads. It starts as MaxBytes.
	Limit int64

	in     io.Reader // nil once it has ended
	buf    []byte
	at     int   // in buf
	offset int64 // of buf in the input
	err    error
	path   []step

	text []byte            // scratch space for a string
	keys map[string]string // saves allocating the same key again

	capturing   bool
	captured    []byte
	captureFrom int // in buf
	values      int // read since Raw or Value began
}

// A step is a key, or an index if that is not negative.
type step struct {
	key   string
	index int
}

// NewReader returns a Reader of in. It skips a byte order mark.
func NewReader(in io.Reader) *Reader {
	r := &Reader{Limit: MaxBytes, in: in, buf: make([]byte, 0, readBuffer)}
	if bom := []byte("\ufeff"); r.need(len(bom)) && bytes.HasPrefix(r.buf, bom) {
		r.at = len(bom)
	}
	return r
}

// NewBytesReader returns a Reader of text.
func NewBytesReader(text []byte) *Reader { return &Reader{buf: text} }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Fail stops the Reader with an error that says where it is.
func (r *Reader) Fail(format string, args ...any) {
	if r.err == nil {
		where := fmt.Sprintf("at byte %d", r.offset+int64(r.at))
		if path := r.Path(); path != "" {
			where = fmt.Sprintf("in %.200s, %s", path, where)
		}
		r.err = fmt.Errorf("%w (%s)", fmt.Errorf(format, args...), where)
	}
	r.in, r.at = nil, len(r.buf)
}

// Path returns the place of the current value, as in "threads[0].samples".
func (r *Reader) Path() string {
	var path []byte
	for _, s := range r.path {
		if s.index >= 0 {
			path = fmt.Appendf(path, "[%d]", s.index)
		} else {
			path = append(path, Member("", s.key)...)
		}
	}
	return strings.TrimPrefix(string(path), ".")
}

// Member returns the path of a key of the object at path. A key that is not a
// plain word is quoted, so that a path is safe to print.
func Member(path, key string) string {
	if key == "" || strings.ContainsFunc(key, func(c rune) bool { return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') }) {
		return path + "[" + strconv.Quote(key) + "]"
	}
	return path + "." + key
}

// need tries to have n unread bytes in the buffer.
func (r *Reader) need(n int) bool { return len(r.buf)-r.at >= n || r.fill(n) }

func (r *Reader) fill(n int) bool {
	if r.in == nil {
		return false
	}
	if r.capturing {
		r.captured, r.captureFrom = append(r.captured, r.buf[r.captureFrom:r.at]...), 0
	}
	r.offset += int64(r.at)
	r.buf, r.at = r.buf[:copy(r.buf, r.buf[r.at:])], 0
	got, err := io.ReadAtLeast(r.in, r.buf[len(r.buf):cap(r.buf)], n-len(r.buf))
	r.buf = r.buf[:len(r.buf)+got]
	switch {
	case r.offset+int64(len(r.buf)) > r.Limit:
		r.Fail("the JSON is longer than the limit of %d GiB", r.Limit>>30)
	case err == io.EOF || err == io.ErrUnexpectedEOF:
		r.in = nil
	case err != nil:
		r.Fail("%w", err)
	}
	return len(r.buf)-r.at >= n
}

// peek returns the next byte that is not white space, or 0 at the end.
func (r *Reader) peek() byte {
	if r.at < len(r.buf) && r.buf[r.at] > ' ' {
		return r.buf[r.at]
	}
	return r.skipSpace()
}

func (r *Reader) skipSpace() byte {
	for run := 0; r.need(1); run++ {
		if c := r.buf[r.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
		r.at++
		if run == MaxWhitespace {
			r.Fail("a run of white space is longer than the limit of %d MiB", MaxWhitespace>>20)
		}
	}
	return 0
}

// ErrTruncated matches the error for input that ends too soon.
var ErrTruncated = errors.New("the file is cut short")

func (r *Reader) unexpected(want string) {
	if r.need(1) {
		r.Fail("not valid JSON: %q where %s should be", r.buf[r.at:r.at+1], want)
	} else {
		r.Fail("%w", ErrTruncated)
	}
}

func (r *Reader) expect(c byte, want string) bool {
	if r.peek() != c {
		r.unexpected(want)
		return false
	}
	r.at++
	return true
}

// End checks that nothing follows the outermost value.
func (r *Reader) End() {
	r.peek()
	if r.need(1) {
		r.unexpected("the end")
	}
}

var kinds = func() (kinds [256]Kind) {
	for _, c := range "-0123456789" {
		kinds[c] = Numeric
	}
	kinds['n'], kinds['t'], kinds['f'], kinds['"'], kinds['['], kinds['{'] = Null, Bool, Bool, String, Array, Object
	return kinds
}()

// Kind returns the kind of the next value without reading it.
func (r *Reader) Kind() Kind {
	kind := kinds[r.peek()]
	if kind == Invalid {
		r.unexpected("a value")
	}
	return kind
}

// Elements reads an array. The loop's body must read each element.
func (r *Reader) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		if !r.enter('[', ']') {
			return
		}
		for depth := len(r.path) - 1; r.err == nil && yield(r.path[depth].index) && r.next(']'); {
			r.path[depth].index++
		}
	}
}

// Members reads an object. The loop's body must read each value.
func (r *Reader) Members() iter.Seq[string] {
	return func(yield func(string) bool) {
		if !r.enter('{', '}') {
			return
		}
		for r.err == nil {
			key := r.key()
			r.path[len(r.path)-1] = step{key, -1}
			if !r.expect(':', "a colon") || !yield(key) || !r.next('}') {
				return
			}
		}
	}
}

// enter reads an opening bracket, and reports whether anything is inside.
func (r *Reader) enter(opening, closing byte) bool {
	if len(r.path) == MaxDepth {
		r.Fail("the JSON nests deeper than the limit of %d levels", MaxDepth)
	}
	if !r.expect(opening, "a bracket") {
		return false
	}
	if r.peek() == closing {
		r.at++
		return false
	}
	r.path = append(r.path, step{})
	return true
}

// next reads what follows an element or a member, and reports whether another comes.
func (r *Reader) next(closing byte) bool {
	if r.peek() == ',' {
		r.at++
		return true
	}
	if r.expect(closing, "a comma or a closing bracket") {
		r.path = r.path[:len(r.path)-1]
	}
	return false
}

// Bool reads true or false.
func (r *Reader) Bool() bool {
	if r.peek() == 't' {
		return r.literal("true")
	}
	r.literal("false")
	return false
}

// Null reads null.
func (r *Reader) Null() { r.literal("null") }

func (r *Reader) literal(word string) bool {
	r.need(len(word))
	for i := range len(word) {
		if r.at == len(r.buf) || r.buf[r.at] != word[i] {
			r.unexpected("the word " + word)
			return false
		}
		r.at++
	}
	return true
}

package jsonstream

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Bytes reads a string. The result is valid until the next call.
func (r *Reader) Bytes() []byte {
	if !r.expect('"', "a string") {
		return nil
	}
	r.text = r.text[:0]
	for r.err == nil {
		rest := r.buf[r.at:]
		n := 0
		for n < len(rest) && rest[n] != '"' && rest[n] != '\\' && rest[n] >= ' ' {
			n++
		}
		r.text, r.at = append(r.text, rest[:n]...), r.at+n
		switch {
		case len(r.text) > MaxString:
			r.Fail("a string is longer than the limit of %d MiB", MaxString>>20)
		case n == len(rest) && r.need(1):
		case n < len(rest) && rest[n] == '\\':
			r.text = utf8.AppendRune(r.text, r.escape())
		case n < len(rest) && rest[n] == '"':
			r.at++
			if r.InvalidUTF8 != nil && !utf8.Valid(r.text) {
				r.InvalidUTF8()
			}
			return r.text
		default:
			r.unexpected("a string's text")
		}
	}
	return nil
}

// escape reads a backslash and what it stands for. Half a surrogate pair comes
// out as U+FFFD.
func (r *Reader) escape() rune {
	const codes, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	const unitLength = len(`\u0000`)
	r.need(2 * unitLength)
	if first, ok := r.codeUnit(0); ok {
		second, _ := r.codeUnit(unitLength)
		if both := utf16.DecodeRune(first, second); both != utf8.RuneError {
			r.at += 2 * unitLength
			return both
		}
		r.at += unitLength
		return first
	}
	r.at = min(r.at+1, len(r.buf))
	if r.at < len(r.buf) {
		if i := strings.IndexByte(codes, r.buf[r.at]); i >= 0 {
			r.at++
			return rune(meanings[i])
		}
	}
	r.unexpected("an escape")
	return 0
}

func (r *Reader) codeUnit(ahead int) (rune, bool) {
	text := r.buf[min(r.at+ahead, len(r.buf)):]
	if len(text) < 6 || string(text[:2]) != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
}

func (r *Reader) key() string {
	const maxKeys, maxKeyLength = 1 << 10, 1 << 6
	text := r.Bytes()
	key, ok := r.keys[string(text)]
	if !ok {
		key = string(text)
		if len(r.keys) < maxKeys && len(key) < maxKeyLength {
			if r.keys == nil {
				r.keys = map[string]string{}
			}
			r.keys[key] = key
		}
	}
	return key
}

// Package escape keeps other people's text from acting on a terminal or a shell.
package escape

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Printable returns s with whatever a terminal would act on, or could not show,
// written as a Go escape.
func Printable(s string) string {
	var out strings.Builder
	for len(s) > 0 {
		c, size := utf8.DecodeRuneInString(s)
		if strconv.IsGraphic(c) && (c != utf8.RuneError || size > 1) {
			out.WriteString(s[:size])
		} else {
			quoted := strconv.Quote(s[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return out.String()
}

// PrintableJSON returns the same JSON with whatever a terminal would act on as an
// escape. An encoder does that only for the controls of ASCII. There must be no
// white space between its values.
func PrintableJSON(text []byte) []byte {
	out := make([]byte, 0, len(text)+1)
	for len(text) > 0 {
		c, size := utf8.DecodeRune(text)
		if c < '\x7f' || strconv.IsGraphic(c) {
			out = append(out, text[:size]...)
		} else {
			for _, unit := range utf16.AppendRune(nil, c) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
		text = text[size:]
	}
	return out
}

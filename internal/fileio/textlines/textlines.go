// Package textlines reads lines of text, however the file was saved.
package textlines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits are in bytes, and multiples of 1 KiB.
type Limits struct {
	Line  int
	Total int64
}

// A Line is one line of text.
type Line struct {
	Number int    // from 1
	Text   string // without the space at its end
	// Unended is true for a last line without a line ending, which may be cut short.
	Unended bool
}

// Scan visits the lines that are not blank, without the space around them.
func (l Limits) Scan(r io.Reader, visit func(number int, line string) error) error {
	return l.ScanAll(r, func(line Line) error {
		if line.Text == "" {
			return nil
		}
		return visit(line.Number, strings.TrimSpace(line.Text))
	})
}

// ScanAll visits every line. It takes any line ending, and byte order marks. If r
// fails within a line, that line is left out.
func (l Limits) ScanAll(r io.Reader, visit func(Line) error) error {
	var line Line
	lines := bufio.NewScanner(AsUTF8(r))
	lines.Buffer(make([]byte, min(l.Line, 64<<10)), l.Line)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, text, err := splitLines(data, atEOF)
		line.Unended = advance == len(text)
		return advance, text, err
	})
	var size int64
	var shared strings.Builder // by many lines, which saves allocating each
	for lines.Scan() && (!line.Unended || lines.Err() == nil) {
		text := lines.Bytes()
		size += int64(len(text)) + 1
		if size > l.Total {
			return fmt.Errorf("longer than the limit of %s", sizeText(l.Total))
		}
		// Files that were joined have a mark at the start of each.
		text = bytes.TrimRight(bytes.TrimPrefix(text, []byte("\ufeff")), " \t\r")
		if len(bytes.TrimSpace(text)) == 0 {
			text = nil
		}
		if shared.Cap()-shared.Len() < len(text) {
			shared.Reset()
			shared.Grow(max(len(text), int(min(size, 64<<10))))
		}
		shared.Write(text)
		line.Number++
		line.Text = shared.String()[shared.Len()-len(text):]
		if err := visit(line); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %s", line.Number+1, sizeText(int64(l.Line)))
	}
	return lines.Err()
}

// AsUTF8 follows a byte order mark and drops it. PowerShell saves a command's output in UTF-16.
func AsUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Excerpt quotes the end of a line for an error message.
func Excerpt(line string) string {
	const longest = 60
	if len(line) > longest {
		return "…" + strconv.Quote(line[len(line)-longest:])
	}
	return strconv.Quote(line)
}

func sizeText(bytes int64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}

// splitLines is bufio.ScanLines, but a carriage return on its own ends a line too.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	// Looking only so far keeps a file without any newline linear.
	for window := 256; ; window *= 2 {
		first, _, found := bytes.Cut(data[:min(window, len(data))], []byte("\n"))
		if i := bytes.IndexByte(first, '\r'); i >= 0 && i+1 < len(first) {
			return i + 1, data[:i], nil
		}
		if found || window >= len(data) {
			return bufio.ScanLines(data, atEOF)
		}
	}
}

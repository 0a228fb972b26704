// Package textlines reads lines of UTF-8 text, whatever their endings.
package textlines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Limits are in bytes, and multiples of 1 KiB.
type Limits struct{ Line, Total int }

// Scan visits the lines that are not blank, without the space around them. It
// takes any line ending, and a byte order mark of UTF-8.
func (l Limits) Scan(r io.Reader, visit func(number int, line string) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, min(l.Line, 64<<10)), l.Line)
	lines.Split(splitLines)
	number, size := 0, 0
	var shared strings.Builder // by many lines, which saves allocating each
	for lines.Scan() {
		line := lines.Bytes()
		size += len(line) + 1
		if size > l.Total {
			return fmt.Errorf("longer than the limit of %s", sizeText(l.Total))
		}
		number++
		// Files that were joined have a mark at the start of each.
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) > 0 {
			if shared.Cap()-shared.Len() < len(line) {
				shared.Reset()
				shared.Grow(max(len(line), min(size, 64<<10)))
			}
			shared.Write(line)
			if err := visit(number, shared.String()[shared.Len()-len(line):]); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %s", number+1, sizeText(l.Line))
	}
	return lines.Err()
}

func sizeText(bytes int) string {
	if bytes%(1<<20) == 0 {
		return strconv.Itoa(bytes>>20) + " MiB"
	}
	return strconv.Itoa(bytes>>10) + " KiB"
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

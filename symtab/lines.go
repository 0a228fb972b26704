package symtab

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	maxLine = 1 << 16
	maxText = 1 << 28
)

// scanLines visits the lines that are not blank, however the file was saved.
func scanLines(r io.Reader, visit func(number int, line string) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, maxLine), maxLine)
	lines.Split(splitLines)
	number, size := 0, 0
	for lines.Scan() {
		line := lines.Bytes()
		if size += len(line) + 1; size > maxText {
			return fmt.Errorf("longer than the limit of %d MiB", maxText>>20)
		}
		if number++; number == 1 {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if err := visit(number, string(line)); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %d KiB", number+1, maxLine>>10)
	}
	return lines.Err()
}

// splitLines is bufio.ScanLines, but a carriage return on its own ends a line too.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	if i := bytes.IndexByte(first, '\r'); i >= 0 && i+1 < len(first) {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func cutField(s string) (field, rest string) {
	end := 0
	for end < len(s) && s[end] != ' ' && s[end] != '\t' {
		end++
	}
	next := end
	for next < len(s) && (s[next] == ' ' || s[next] == '\t') {
		next++
	}
	return s[:end], s[next:]
}

package symtab

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

const maxLine, maxText = 64 << 10, 256 << 20

// scanLines visits the lines that are not blank, without the space around them or
// a byte order mark.
func scanLines(r io.Reader, visit func(number int, line string) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, maxLine), maxLine)
	lines.Split(splitLines)
	number, size := 0, 0
	for lines.Scan() {
		number++
		size += len(lines.Bytes()) + 1
		if size > maxText {
			return fmt.Errorf("longer than the limit of %d MiB", maxText>>20)
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		if err := visit(number, string(line)); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %d KiB", number+1, maxLine>>10)
	}
	return lines.Err()
}

// splitLines is bufio.ScanLines, but a carriage return on its own ends a line too.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	for i, c := range data {
		if c == '\n' {
			break
		}
		if c == '\r' && i+1 < len(data) && data[i+1] != '\n' {
			return i + 1, data[:i], nil
		}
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

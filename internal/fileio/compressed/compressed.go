// Package compressed holds what the readers and writers of compressed files share.
package compressed

import (
	"bufio"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
)

// MaxZstdWindow is what zstd's highest level needs.
const MaxZstdWindow = 128 << 20

// Gunzip takes off one layer of gzip, if in has one.
func Gunzip(in *bufio.Reader) (content io.Reader, wasGzip bool, err error) {
	if magic, _ := in.Peek(2); string(magic) != "\x1f\x8b" {
		return in, false, nil
	}
	content, err = gzip.NewReader(in)
	if err != nil {
		return nil, true, fmt.Errorf("reading the gzip header: %w", err)
	}
	return content, true, nil
}

package cli

import (
	"bytes"
	"fmt"
	"io"
	"math"
)

// maxKept bounds an input that is held in memory as it is.
const maxKept = 1 << 30

var errTooLargeToKeep = fmt.Errorf("it is larger than the limit of %d GiB", maxKept>>30)

// keep must come before the first read. The function that it returns gives all the
// bytes of an input in one of the viewer's own formats, even if that is a pipe.
func (in *openedInput) keep() (readAgain func() ([]byte, error)) {
	if file, ok := in.content.(readSeekerAt); ok {
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			return func() ([]byte, error) { return readKept(io.NewSectionReader(file, start, math.MaxInt64-start)) }
		}
	}
	rest, first := in.content, &firstBytes{of: in}
	in.content = io.TeeReader(rest, first)
	return func() ([]byte, error) {
		if first.dropped {
			return nil, errTooLargeToKeep
		}
		return readKept(io.MultiReader(&first.kept, rest))
	}
}

type readSeekerAt interface {
	io.ReaderAt
	io.Seeker
}

func readKept(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxKept+1))
	if len(content) > maxKept {
		return nil, errTooLargeToKeep
	}
	return content, err
}

// firstBytes keeps what has been read of a pipe, until that is too much or is in a format that we convert.
type firstBytes struct {
	of      *openedInput
	kept    bytes.Buffer
	dropped bool
}

func (f *firstBytes) Write(b []byte) (int, error) {
	f.dropped = f.dropped || f.kept.Len() > maxKept || f.of.format != "" && !f.of.isProcessed()
	if f.dropped {
		f.kept = bytes.Buffer{}
		return len(b), nil
	}
	return f.kept.Write(b)
}

package convert

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/fxprof/fxprof/internal/fileio/compressed"
	"github.com/fxprof/fxprof/internal/formats/folded"
	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/pprofconv"
)

// WriteOptions say how to write. The zero WriteOptions give plain JSON.
type WriteOptions struct {
	Format Format
	// Gzip compresses the output. A pprof file is compressed once in any case.
	Gzip bool
	// Warn, if not nil, is told of a [SizeWarning] or a [SampleTypeWarning].
	Warn func(error)
}

// viewerLimit is the longest string of a browser. The viewer has to parse more JSON than that slowly.
const viewerLimit = 512 << 20

// A SizeWarning says that the JSON is near or past the size at which the viewer gets very slow.
type SizeWarning struct {
	Bytes int64 // before compression
}

func (w SizeWarning) Error() string {
	return fmt.Sprintf("the profile has %d MiB of JSON, and the viewer gets very slow at %d MiB", w.Bytes>>20, viewerLimit>>20)
}

// A SampleTypeWarning says that the format holds only one of the profile's sample types.
type SampleTypeWarning struct {
	Written string // the name of that type
	Another string // the name of one that was left out
}

func (w SampleTypeWarning) Error() string {
	return "folded stacks hold one sample type, so these are of " + w.Written
}

// Write writes a profile in one of the formats that can be written. An error that
// matches [profile.ErrMisuse] means that the whole profile has been written.
func Write(w io.Writer, p *profile.Profile, o WriteOptions) error {
	if w == nil || p == nil {
		return errors.New("the writer or the profile is nil")
	}
	if o.Warn == nil {
		o.Warn = func(error) {}
	}
	var write func(io.Writer, *profile.Profile) error
	switch cmp.Or(o.Format, JSON) {
	case JSON:
		write = o.writeJSON
	case Folded:
		write = o.writeFolded
	case Pprof:
		return pprofconv.Write(w, p)
	default:
		return fmt.Errorf("the format %q cannot be written", o.Format)
	}
	if !o.Gzip {
		return write(w, p)
	}
	zipped := compressed.NewGzipWriter(w)
	err := write(zipped, p)
	if !isWritten(err) {
		return err
	}
	return cmp.Or(zipped.Close(), err)
}

func isWritten(err error) bool { return err == nil || errors.Is(err, profile.ErrMisuse) }

func (o WriteOptions) writeJSON(w io.Writer, p *profile.Profile) error {
	size, err := p.WriteTo(w)
	if isWritten(err) {
		o.checkSize(size)
	}
	return err
}

func (o WriteOptions) checkSize(bytes int64) {
	if bytes >= viewerLimit/10*8 {
		o.Warn(SizeWarning{bytes})
	}
}

func (o WriteOptions) writeFolded(w io.Writer, p *profile.Profile) error {
	groups := measure.Groups(p)
	if len(groups) == 0 {
		return nil
	} else if len(groups) > 1 {
		o.Warn(SampleTypeWarning{Written: groups[0].Type, Another: groups[1].Type})
	}
	return folded.Write(w, p, groups[0])
}

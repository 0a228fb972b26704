package convert

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/fxprof/fxprof/internal/fileio/compressed"
	"github.com/fxprof/fxprof/internal/formats/folded"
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
	case JSLB:
		write = writeJSLB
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

func writeJSLB(w io.Writer, p *profile.Profile) error {
	_, err := p.WriteJSLB(w)
	return err
}

func (o WriteOptions) checkSize(bytes int64) {
	if bytes >= viewerLimit/10*8 {
		o.Warn(SizeWarning{bytes})
	}
}

func (o WriteOptions) writeFolded(w io.Writer, p *profile.Profile) error {
	groups := p.SampleGroups()
	if len(groups) == 0 {
		return nil
	} else if len(groups) > 1 {
		o.Warn(SampleTypeWarning{Written: groups[0].Name, Another: groups[1].Name})
	}
	return folded.Write(w, p, groups[0])
}

package cli

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/fxprof/fxprof/profile"
)

// viewerLimit is the longest string of a browser. The viewer has to parse more JSON than that slowly.
const viewerLimit = 512 << 20

func writeProcessed(w io.Writer, p *profile.Profile, gzipped bool) (err error) {
	var size int64
	if gzipped {
		end := &gzipEnd{Writer: w}
		err = p.WriteGzip(end)
		size = end.size()
	} else {
		size, err = p.WriteTo(w)
	}
	if errors.Is(err, profile.ErrMisuse) {
		sayf("the profile is whole, but this is a bug in the sampler: %v", err)
		err = nil
	}
	if warning := sizeWarning(size); err == nil && warning != "" {
		say(warning)
	}
	return err
}

func sizeWarning(size int64) string {
	if size < viewerLimit/10*8 {
		return ""
	}
	return fmt.Sprintf("the profile has %d MiB of JSON, and the viewer gets very slow at %d MiB: cut it with 'sampler convert' and --from, --to, --process or --thread, or record with a lower --rate or with --last",
		size>>20, viewerLimit>>20)
}

// A gzipEnd keeps the last four bytes of a stream, in which gzip says how much it has compressed.
type gzipEnd struct {
	io.Writer
	written int64
	last    [4]byte
}

func (g *gzipEnd) Write(p []byte) (int, error) {
	for _, b := range p[max(len(p)-len(g.last), 0):] {
		g.last = [4]byte{g.last[1], g.last[2], g.last[3], b}
	}
	g.written += int64(len(p))
	return g.Writer.Write(p)
}

// size is never less than what was written, though gzip's count wraps at 4 GiB.
func (g *gzipEnd) size() int64 { return max(int64(binary.LittleEndian.Uint32(g.last[:])), g.written) }

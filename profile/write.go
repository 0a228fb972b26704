package profile

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	json "github.com/goccy/go-json"
	"github.com/klauspost/compress/gzip"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/processed/jsonstream"
)

// WriteTo writes the profile as JSON, in version 70 of the processed format.
// The same calls give the same bytes, and the profile stays usable.
//
// An error that matches [ErrMisuse] is [Profile.Err]: the whole profile has been
// written. Any other error means that it has not.
func (p *Profile) WriteTo(w io.Writer) (int64, error) {
	n, err := p.writeJSON(w)
	return n, cmp.Or(err, p.Err())
}

// WriteGzip is [Profile.WriteTo] with gzip compression, which the viewer takes as it is.
func (p *Profile) WriteGzip(w io.Writer) error {
	return cmp.Or(p.writeGzip(w), p.Err())
}

// WriteFile is [Profile.WriteTo] to a file, with gzip if its name ends in ".gz".
// It replaces the file whole or not at all.
func (p *Profile) WriteFile(path string) error {
	err := safefile.Replace(path, func(w io.Writer) error {
		if strings.EqualFold(filepath.Ext(path), ".gz") {
			return p.writeGzip(w)
		}
		_, err := p.writeJSON(w)
		return err
	})
	return cmp.Or(err, p.Err())
}

// gzipLevel takes half the time of level 5, for a file that is usually 2% larger.
const gzipLevel = 2

func (p *Profile) writeGzip(w io.Writer) error {
	compressed, err := gzip.NewWriterLevel(w, gzipLevel)
	if err != nil {
		return err
	}
	if _, err := p.writeJSON(compressed); err != nil {
		return err
	}
	return compressed.Close()
}

// A writer holds what one write needs besides the profile. Everything that it
// numbers, it numbers in the order of first use in the file, not in the order of
// interning. That is why a profile that was read back gives the same bytes.
type writer struct {
	*jsonstream.Writer
	p       *Profile
	tracks  []track
	strings stringArray
	frames  frameLayout
}

func (p *Profile) writeJSON(out io.Writer) (int64, error) {
	w := &writer{Writer: jsonstream.NewWriter(out), p: p, tracks: p.layOutTracks()}
	w.layOutFrames()
	w.BeginObject()
	w.object("meta", w.meta())
	w.object("libs", w.libs())
	w.writeThreads()
	w.writeCounters()
	w.writeShared() // last, as markers add strings
	w.EndObject()
	return w.Finish()
}

// object writes one of the small, irregular values of package format.
func (w *writer) object(key string, v any) {
	text, err := json.Marshal(v)
	w.Fail(err)
	w.Key(key).Raw(string(text))
}

// column writes an array of n values.
func (w *writer) column(key string, n int, value func(i int)) {
	w.Key(key).BeginArray()
	for i := range n {
		value(i)
	}
	w.EndArray()
}

// endTable closes an object of columns.
func (w *writer) endTable(length int) {
	w.Key("length").Int(int64(length))
	w.EndObject()
}

// valid returns s as it is written.
func valid(s string) string { return jsonstream.ValidUTF8(s) }

package profile_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

func gunzip(t *testing.T, compressed []byte) []byte {
	t.Helper()
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	testenv.Must(t, err)
	plain, err := io.ReadAll(r)
	testenv.Must(t, err)
	return plain
}

func TestWriteFile(t *testing.T) {
	f := newFixture()
	f.sample(1, frame.Frame{})
	want := profiletest.MisusedJSON(t, f.Profile)
	for _, name := range []string{"p.json", "p.json.gz", "P.GZ"} {
		path := filepath.Join(t.TempDir(), name)
		if err := f.WriteFile(path); !errors.Is(err, profile.ErrMisuse) {
			t.Errorf("%s: got %v", name, err)
		}
		got, err := os.ReadFile(path)
		testenv.Must(t, err)
		if name != "p.json" {
			got = gunzip(t, got)
		}
		testenv.Equal(t, name, string(got), string(want))
	}
	if err := f.WriteFile(filepath.Join(t.TempDir(), "missing", "p.json")); !errors.Is(err, os.ErrNotExist) || errors.Is(err, profile.ErrMisuse) {
		t.Errorf("got %v", err)
	}
}

// A limitedWriter takes so many bytes, then fails with err, which may be nil.
type limitedWriter struct {
	room int
	err  error
}

func (w *limitedWriter) Write(b []byte) (int, error) {
	n := min(len(b), w.room)
	w.room -= n
	if n < len(b) {
		return n, w.err
	}
	return n, nil
}

func TestAWriteErrorWinsOverMisuse(t *testing.T) {
	f, full := newFixture(), errors.New("full")
	f.sample(100_000, frame.Frame{})
	for _, room := range []int{0, 100, 100_000} {
		n, err := f.WriteTo(&limitedWriter{room, full})
		testenv.Equal(t, "WriteTo", []any{n, err}, []any{int64(room), full})
	}
	_, err := f.WriteTo(&limitedWriter{room: 100})
	testenv.Equal(t, "a silently short write", err, io.ErrShortWrite)
	testenv.Equal(t, "WriteGzip", f.WriteGzip(&limitedWriter{100, full}), full)
}

func TestWritingLeavesNoTrace(t *testing.T) {
	for seed := range uint64(20) {
		interrupted := randomProfile(seed, func(p *profile.Profile) { p.WriteTo(io.Discard) })
		if !bytes.Equal(profiletest.JSON(t, interrupted), profiletest.JSON(t, randomProfile(seed, nil))) {
			t.Errorf("seed %d: writing in between changed the bytes", seed)
		}
	}
}

func TestSymbolicateLater(t *testing.T) {
	for later, want := range map[bool]string{false: `"symbolicated":true`, true: `"symbolicated":false`} {
		got := string(profiletest.JSON(t, profile.New(profile.Options{SymbolicateLater: later})))
		if !strings.Contains(got, want) || !strings.Contains(got, `"interval":1,"startTime":0,`) {
			t.Errorf("want %s and the defaults in %.400s", want, got)
		}
	}
}

func TestCorePackagesImportLittle(t *testing.T) {
	out := testenv.Run(t, "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".", "../frame", "../library", "../symtab")
	testenv.Equal(t, "modules", slices.Compact(slices.Sorted(strings.FieldsSeq(out))), []string{
		"github.com/goccy/go-json", "github.com/ianlancetaylor/demangle", "github.com/klauspost/compress", "github.com/fxprof/fxprof",
	})
}

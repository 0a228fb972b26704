package convert

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

func TestTheSizeWarningComesBeforeTheViewersLimit(t *testing.T) {
	var warnings []error
	o := WriteOptions{Warn: func(err error) { warnings = append(warnings, err) }}
	o.checkSize(400 << 20)
	o.checkSize(450 << 20)
	testenv.Equal(t, "warnings", warnings, []error{SizeWarning{450 << 20}})
	testenv.ErrorHas(t, warnings[0], "450 MiB", "512 MiB")
}

func TestMisuseStillWritesAWholeFile(t *testing.T) {
	p, err := Read(strings.NewReader("main 1\n"), Options{})
	testenv.Must(t, err)
	p.InternCategory("bad", "no colour")
	var got, want bytes.Buffer
	if err := Write(&got, p, WriteOptions{Gzip: true}); !errors.Is(err, profile.ErrMisuse) {
		t.Errorf("the error is %v", err)
	}
	p.WriteGzip(&want)
	testenv.Equal(t, "bytes", got.Bytes(), want.Bytes())
}

func TestBadArguments(t *testing.T) {
	p := profile.New(profile.Options{})
	testenv.ErrorHas(t, Write(nil, p, WriteOptions{}), "nil")
	testenv.ErrorHas(t, Write(io.Discard, nil, WriteOptions{}), "nil")
	testenv.ErrorHas(t, Write(io.Discard, p, WriteOptions{Format: PerfData}), `"perf.data" cannot be written`)
	_, err := Read(nil, Options{})
	testenv.ErrorHas(t, err, "nil")
	_, err = Read(strings.NewReader("main 1"), Options{Others: []Reader{{}}})
	testenv.ErrorHas(t, err, "lacks Is or Read")
}

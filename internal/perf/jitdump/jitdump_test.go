package jitdump

import (
	"bytes"
	"io"
	"testing"

	"github.com/fxprof/fxprof/internal/perf/jitdump/dumptest"
	"github.com/fxprof/fxprof/internal/test/testenv"
)

var sample = dumptest.New().
	Lines(0x1000, dumptest.Line{Address: 0x1040, Line: 3, File: "a.js"}, dumptest.Line{Address: 0x1042, Line: 4, File: "\xff"}).
	Unwinding([]byte("rules")).
	Load(10, 1, 0x1000, "first", []byte("code")).
	Record(99, 15, []byte("of a kind from the future")).
	Load(20, 2, 0x2000, "second", []byte("more")).
	Move(30, 1, 0x1000, 0x3000, 4)

// An entry is all that can be learnt of an Event.
type entry struct {
	time                int64
	start, from         uint64
	name, code, ehFrame string
	lines               []Line
}

func readAll(r *Reader) (entries []entry, err error) {
	for {
		e, err := r.Next()
		if err != nil {
			return entries, err
		}
		f := e.Function
		entries = append(entries, entry{e.Time, e.Start, e.From, f.Name(), string(f.Code()), string(f.EHFrame()), f.Lines()})
	}
}

var lines = []Line{{0, "a.js", 3}, {2, "a.js", 4}}

var sampleEntries = []entry{
	{10, 0x1000, 0, "first", "code", "rules", lines},
	{20, 0x2000, 0, "second", "more", "", nil},
	{30, 0x3000, 0x1000, "first", "code", "rules", lines},
}

type growingFile struct{ data []byte }

func (f *growingFile) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func TestADumpIsReadWhileItGrows(t *testing.T) {
	file := new(growingFile)
	r := NewReader(file)
	var got []entry
	for size := range len(sample) + 1 {
		file.data = sample[:size]
		entries, err := readAll(r)
		testenv.Equal(t, "the error at the end", err, io.EOF)
		got = append(got, entries...)
	}
	testenv.Equal(t, "entries", got, sampleEntries)
}

func TestLinesWithoutPerfsShift(t *testing.T) {
	dump := dumptest.New().Lines(0x1000, dumptest.Line{Address: 0x1000, Line: 7, File: "a.c"}, dumptest.Line{Address: 0x1050, Line: 8, File: "a.c"}).Load(1, 1, 0x1000, "f", make([]byte, 0x60))
	entries, _ := readAll(NewReader(bytes.NewReader(dump)))
	testenv.Equal(t, "lines", entries[0].lines, []Line{{0, "a.c", 7}, {0x50, "a.c", 8}})
}

func TestFaultsAreNamedAndCostOnlyWhatFollows(t *testing.T) {
	for want, dump := range map[string]dumptest.Dump{
		"too short for its type":  sample.Record(jitCodeLoad, 1, make([]byte, 8)),
		"shorter than its code":   sample.Record(jitCodeLoad, 1, bytes.Repeat([]byte{1}, 48)),
		"never loaded":            sample.Move(1, 9, 1, 2, 3),
		"past the end of memory":  sample.Load(1, 3, 1<<64-1, "f", []byte("code")),
		"record at offset 414 is": append(sample[:len(sample):len(sample)], make([]byte, 16)...),
	} {
		entries, err := readAll(NewReader(bytes.NewReader(dump)))
		testenv.ErrorHas(t, err, want)
		testenv.Equal(t, "entries before "+want, entries, sampleEntries)
	}
	_, err := NewReader(bytes.NewReader(make([]byte, 100))).Next()
	testenv.ErrorHas(t, err, "not a jitdump")
}

func FuzzReader(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := readAll(NewReader(bytes.NewReader(data)))
		for _, e := range entries {
			if len(e.code) > len(data) || len(e.lines) > len(data) {
				t.Fatalf("%+v is more than %d bytes can hold", e, len(data))
			}
		}
	})
}

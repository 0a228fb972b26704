package profile_test

import (
	"bytes"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/bench/workload"
	"github.com/fxprof/fxprof/internal/processed/jslb"
	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

func asJSLB(t testing.TB, p *profile.Profile) []byte {
	t.Helper()
	var out bytes.Buffer
	n, err := p.WriteJSLB(&out)
	testenv.Must(t, err)
	testenv.Equal(t, "the bytes that WriteJSLB counts", n, int64(out.Len()))
	return out.Bytes()
}

func asJSON(t testing.TB, p *profile.Profile) []byte {
	t.Helper()
	var out bytes.Buffer
	_, err := p.WriteTo(&out)
	testenv.Must(t, err)
	return out.Bytes()
}

func mustRead(t testing.TB, file []byte) *profile.Profile {
	t.Helper()
	p, err := profile.Read(bytes.NewReader(file))
	testenv.Must(t, err)
	return p
}

func TestJSLBHoldsWhatJSONDoes(t *testing.T) {
	for seed := range uint64(40) {
		if seed == 20 {
			profile.ShrinkTextSlabs(t, 30)
		}
		p := randomProfile(seed, nil)
		file := asJSLB(t, p)
		if seed%2 == 0 {
			file = profiletest.Gzipped(file)
		}
		if !bytes.Equal(asJSON(t, profiletest.ReadFile(t, profiletest.Save(t, file))), asJSON(t, p)) {
			t.Fatalf("seed %d: the profile is another after JSLB", seed)
		}
	}
}

func TestJSLBTakesTheEarliestAndLatestTimes(t *testing.T) {
	t.Parallel()
	f := newFixture()
	for _, at := range []time.Duration{math.MinInt64, 0, math.MaxInt64} {
		f.th.AddSample(at, f.stack("a"), 0)
	}
	f.th.AddTextMarker("always", profile.Interval(math.MinInt64, math.MaxInt64), "")
	f.Arrange(profile.ArrangeOptions{})
	for _, file := range [][]byte{asJSLB(t, f.Profile), asJSON(t, f.Profile)} {
		testenv.Equal(t, "weights", profiletest.Weights(mustRead(t, file)), weights{"a": 3})
	}
}

func TestViewerShowsJSLBLikeJSON(t *testing.T) {
	profile.ShrinkTextSlabs(t, 30)
	f := newFixture()
	lib := f.proc.AddLibrary(mappedLibrary("lib", 0x10_0000, "outer"))
	inlined := map[uint32]symtab.Resolution{0x1010: {Locations: []symtab.Location{{Function: "outer"}, {Function: "inner"}}}}
	f.sample(700, f.label("main"), frame.InstructionPointer(0x10_1010))
	f.sample(300, f.label("main"), frame.InstructionPointer(0x10_9000))
	testenv.Must(t, f.Symbolicate(lib, resolverOf(inlined, new([]uint32))))
	for i := range 5 {
		f.th.AddTextMarker("log", profile.Interval(time.Duration(i)*ms, 9*ms), fmt.Sprint("line ", i))
	}
	f.th.AddTextMarker("once", profile.Instant(20*ms), "")
	f.th.AddAllocation(ms, f.stack("main;new"), 64)
	f.proc.AddCounter(profile.MemoryCounter("heap")).AddLevel(2*ms, 5)

	path := filepath.Join(t.TempDir(), "p.JSLB.gz")
	testenv.Must(t, f.WriteFile(path))
	packed, text := profiletest.ViewFile(t, path), profiletest.View(t, f.Profile)
	testenv.Equal(t, "functions", packed.Functions(0), counts{"main": through(1000), "lib!outer": through(700), "lib!inner": both(700), "lib!0x9000": both(300)})
	testenv.Equal(t, "allocations", packed.Functions(0, "--strategy native-allocations"), counts{"main": through(64), "new": both(64)})
	testenv.Equal(t, "markers", packed.Markers(0), text.Markers(0))
	var got, want struct{ Counters []map[string]any }
	packed.Query(&got, "counter list")
	text.Query(&want, "counter list")
	testenv.Equal(t, "counters", got, want)
}

// container packs slabs, the first of which is the root. One that is not a string holds bytes.
func container(slabs ...any) []byte {
	var out bytes.Buffer
	jslb.Write(&out, func(w *jslb.Writer) error {
		for _, slab := range append(slabs[1:len(slabs):len(slabs)], slabs[0]) {
			if text, ok := slab.(string); ok {
				w.Begin(jslb.JSON)
				w.Write([]byte(text))
			} else {
				w.Begin(jslb.Uint8)
				w.Write(slab.([]byte))
			}
		}
		return nil
	})
	return out.Bytes()
}

func TestBadJSLBIsRefused(t *testing.T) {
	t.Parallel()
	const meta = `"meta":{"preprocessedProfileVersion":70}`
	reused := `{` + meta + `,"threads":[` + strings.Repeat(`{"samples":{"time":{"$s":0}}},`, 9) + `{}]}`
	for want, file := range map[string][]byte{
		"there is no JSLB slab 7":        container(`{"meta": { "$s" : 7 }}`),
		"limit":                          container(`{"meta":{"$s":0}}`, `{"$s":0}`),
		"times the file":                 container(reused, make([]byte, 10_000)),
		"nor a JSLB slab that suits it":  container(`{`+meta+`,"threads":[{"markers":{"data":{"$s":0}}}]}`, []byte{1}),
		"is missing or is not JSON":      container([]byte{1}),
		"container is not of version 1":  append([]byte(jslb.Magic+"\x02"), make([]byte, 20)...),
		"longer than the limit of 4 GiB": []byte(jslb.Magic + "\x01\x00\x01\x00\x00\x00\xff\xff\xff\xff\x00\x00\x00\x00"),
	} {
		_, err := profile.Read(bytes.NewReader(file))
		testenv.ErrorHas(t, err, want)
	}
	whole := asJSLB(t, randomProfile(1, nil))
	for n := len(jslb.Magic); n < len(whole); n += 97 {
		_, err := profile.Read(bytes.NewReader(whole[:n]))
		testenv.ErrorHas(t, err, "cut short")
	}
}

func FuzzReadJSLB(f *testing.F) {
	small := newFixture()
	small.th.AddLabeledSample(0, small.stack("a;b"), ms, 2, small.InternLabels(profile.Label{Key: "k", Text: "v"}))
	small.th.AddSpan(ms, 3*ms, small.stack("c"))
	small.th.AddTextMarker("m", profile.Instant(0), "text")
	small.proc.AddCounter(profile.MemoryCounter("heap")).AddLevel(0, 1)
	f.Add(asJSLB(f, small.Profile))
	weighted := threadsWith(2, func(f fixture, th *profile.Thread, _ int) { th.AddWeightedSample(0, f.stack("a"), 0, 0.5) })
	weighted.Arrange(profile.ArrangeOptions{})
	f.Add(asJSLB(f, weighted.Profile))
	f.Fuzz(func(t *testing.T, file []byte) {
		if p, err := profile.Read(bytes.NewReader(file)); err == nil {
			mustRead(t, asJSON(t, mustRead(t, asJSLB(t, p))))
		}
	})
}

// BenchmarkContainers writes the writer's workload in each form, and loads it with Read and with profiler-cli.
func BenchmarkContainers(b *testing.B) {
	target := workload.NewTarget()
	for s := range workload.NewPool().Samples(1_000_000) {
		target.AddFrames(s)
	}
	for _, name := range []string{"json", "jslb", "json.gz", "jslb.gz"} {
		path := filepath.Join(b.TempDir(), "p."+name)
		testenv.Must(b, target.WriteFile(path))
		file, err := os.ReadFile(path)
		testenv.Must(b, err)
		b.Run(name+"/write", func(b *testing.B) {
			for b.Loop() {
				testenv.Must(b, target.WriteFile(path))
			}
			b.ReportMetric(float64(len(file))/1e6, "MB")
		})
		b.Run(name+"/Read", func(b *testing.B) {
			for b.Loop() {
				mustRead(b, file)
			}
		})
		b.Run(name+"/profiler-cli", func(b *testing.B) {
			server := httptest.NewServer(http.NotFoundHandler())
			defer server.Close()
			for b.Loop() {
				profiletest.ViewServed(b, path, server.URL).Tracks()
			}
		})
	}
}

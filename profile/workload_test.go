package profile_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/bench/workload"
	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

func runWorkload(n int) *workload.Target {
	pool, target := workload.NewPool(), workload.NewTarget()
	pool.Reverse()
	for s := range pool.Samples(n) {
		target.AddCallchain(s)
	}
	return target
}

// A million samples are more than the memo of stacks can hold.
func TestWorkloadHasItsChecksums(t *testing.T) {
	target := runWorkload(1_000_000)
	testenv.Equal(t, "frames", len(slices.Collect(target.Frames())), 94_077)
	testenv.Equal(t, "stack nodes", len(slices.Collect(target.Stacks())), 346_406)
	depths := map[profile.Stack]int{}
	for s := range target.Stacks() {
		callers, _ := target.SplitStack(s)
		depths[s] = depths[callers] + 1
	}
	sum := 0
	for _, th := range target.Threads {
		for s := range th.Samples() {
			sum += depths[s.Stack]
		}
	}
	testenv.Equal(t, "sum of depths", sum, 31_893_025)
}

func TestBothWaysOfInterningGiveTheSameFile(t *testing.T) {
	const n = 20_000
	target := workload.NewTarget()
	for s := range workload.NewPool().Samples(n) {
		target.AddFrames(s)
	}
	if !bytes.Equal(profiletest.JSON(t, target.Profile), profiletest.JSON(t, runWorkload(n).Profile)) {
		t.Error("InternStack and InternCallchain differ")
	}
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	f := newFixture()
	lib := f.proc.AddLibrary(mappedLibrary("lib", 0x1_0000))
	chain := []uint64{0x1_0010, 0x1_0020, 0x9999_0000}
	named := f.InternFrame(profile.FrameInfo{Function: "f", File: "f.go", Line: 1})
	frames := []frame.Frame{f.label("l").WithCategory(f.InternCategory("c", profile.Red)), named, frame.ReturnAddress(0x1_0020)}
	interned, stack := f.InternString("text"), f.stack("a;b")
	kind := f.InternMarkerType(profile.MarkerSchema{Name: "m", Fields: []profile.Field{
		{Key: "n", Format: profile.FormatBytes}, {Key: "d", Format: profile.FormatDuration},
		{Key: "i", Format: profile.FormatUniqueString}, {Key: "s", Format: profile.FormatString},
	}})
	var now time.Duration
	for name, add := range map[string]func(){
		"InternCallchain": func() { f.th.AddSample(now, f.proc.InternCallchain(chain), ms) },
		"InternStack":     func() { f.th.AddWeightedSample(now, f.proc.InternStack(frames), ms, 2) },
		"InternStack of a literal": func() {
			f.th.AddSample(now, f.proc.InternStack([]frame.Frame{frame.InstructionPointer(0x1_0010)}), 0)
		},
		"ExtendStack":   func() { f.th.AddSample(now, f.proc.ExtendStack(stack, named), 0) },
		"AddIdleSample": func() { f.th.AddIdleSample(now) },
		"remapping": func() {
			r := library.Range{Start: 0x1_0000, End: 0x1_0018}
			f.proc.RemoveLibMapping(r)
			f.proc.AddLibMapping(lib, r, 0)
			f.th.AddSample(now, f.proc.InternCallchain(chain), ms)
		},
		"AddMarker": func() {
			f.th.AddMarker(profile.Marker{Name: "m", Timing: profile.Interval(now, now+1), Type: kind, Stack: stack},
				profile.Number(int(now)), profile.Duration(now), profile.Interned(interned), profile.Text("text"))
		},
		"AddTextMarker": func() { f.th.AddTextMarker("t", profile.Instant(now), "text") },
	} {
		// Storage comes in chunks, which rounds to nothing for each call.
		if allocations := testing.AllocsPerRun(1000, func() { now += ms; add() }); allocations != 0 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
	profiletest.JSON(t, f.Profile)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestASampleKeepsAtMostTenBytes(t *testing.T) {
	const n = 1_000_000
	pool, target := workload.NewPool(), workload.NewTarget()
	for s := range pool.Samples(n) {
		target.Process.InternCallchain(s.Stack)
	}
	before := liveHeap()
	for s := range pool.Samples(n) {
		target.AddCallchain(s)
	}
	if kept := float64(liveHeap()-before) / n; kept > 10 {
		t.Errorf("%.1f bytes for each sample", kept)
	}
	runtime.KeepAlive(pool)
	runtime.KeepAlive(target)
}

func TestWritingHoldsNoCopyOfTheSamples(t *testing.T) {
	f := newFixture()
	stack := f.stack("a;b")
	for i := range 2_000_000 {
		f.th.AddSample(time.Duration(i)*ms, stack, ms)
	}
	f.WriteTo(io.Discard) // go-json compiles its encoders once
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	n, err := f.WriteTo(io.Discard)
	runtime.ReadMemStats(&after)
	testenv.Must(t, err)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 256<<10 {
		t.Errorf("writing %d bytes allocated %d", n, allocated)
	}
}

func BenchmarkRead(b *testing.B) {
	var file bytes.Buffer
	runWorkload(1_000_000).WriteTo(&file)
	b.SetBytes(int64(file.Len()))
	b.ReportAllocs()
	for b.Loop() {
		_, err := profile.Read(bytes.NewReader(file.Bytes()))
		testenv.Must(b, err)
	}
}

// BenchmarkGzip is why the core imports klauspost/compress.
func BenchmarkGzip(b *testing.B) {
	p := runWorkload(1_000_000)
	for name, write := range map[string]func(io.Writer){
		"WriteGzip": func(w io.Writer) { p.WriteGzip(w) },
		"stdlib": func(w io.Writer) {
			compressed, _ := gzip.NewWriterLevel(w, 2)
			p.WriteTo(compressed)
			compressed.Close()
		},
	} {
		b.Run(name, func(b *testing.B) {
			var file bytes.Buffer
			for b.Loop() {
				file.Reset()
				write(&file)
			}
			b.ReportMetric(float64(file.Len())/1e6, "MB")
		})
	}
}

func BenchmarkAddMarker(b *testing.B) {
	f := newFixture()
	kind := f.InternMarkerType(profile.MarkerSchema{Name: "m", Fields: []profile.Field{{Key: "n", Format: profile.FormatBytes}}})
	b.ReportAllocs()
	for now := time.Duration(0); b.Loop(); now += ms {
		f.th.AddMarker(profile.Marker{Name: "m", Timing: profile.Instant(now), Type: kind}, profile.Number(4096))
	}
}

package profile_test

import (
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

// growing holds operations whose cost must be linear in n.
var growing = map[string]func(n int){
	"Merge as threads come and go": func(n int) {
		whole := profile.New(profile.Options{})
		for i := range n {
			f, start := newFixture(), time.Duration(i)*time.Second
			f.SetTimeRange(start, start+900*ms)
			f.AddNote(profile.Note{Topic: "Piece", Text: fmt.Sprint(i)})
			f.proc.AddCounter(profile.MemoryCounter("heap")).AddLevel(start, 1)
			for _, th := range []*profile.Thread{f.proc.AddThread("again", 11, start), f.AddProcess("job", 100+i, start).AddThread("job", 100+i, start)} {
				th.AddLabeledSample(start, f.stack("work"), 0, 1, f.route(fmt.Sprint(i)))
				th.SetEnd(start + ms)
			}
			whole.Merge(f.Profile)
		}
		whole.Cut(profile.Selection{Start: time.Second}).WriteTo(io.Discard)
	},
	"Fork": func(n int) {
		f := newFixture()
		lib := f.InternLibrary(library.LibraryInfo{Name: "lib"})
		for i := range uint64(n) {
			f.proc.AddLibMapping(lib, library.Range{Start: i << 20, End: i<<20 + 1}, 0)
		}
		for i := range 8 * n {
			f.proc.Fork(i, 0)
		}
	},
	"SymbolicateAll": func(n int) {
		f := newFixture()
		for i := range n {
			lib := f.InternLibrary(library.LibraryInfo{Name: fmt.Sprint("lib", i)})
			for address := range uint32(10) {
				f.sample(1, frame.RelativeAddressFromInstructionPointer(lib, address))
			}
		}
		f.SymbolicateAll(profile.SymbolicateOptions{}, func(_ library.Handle, _ library.LibraryInfo, addresses []uint32) ([]symtab.Resolution, error) {
			return slices.Repeat([]symtab.Resolution{{Symbol: symtab.Symbol{Name: "f"}}}, len(addresses)), nil
		})
	},
	"AddSpans and Next": func(n int) {
		f := newFixture()
		var spans []profile.Span
		for i := range uint64(n) {
			spans = append(spans, profile.Span{ID: i + 1, Parent: i / 2, Frame: f.label("a"), Start: time.Duration(i), End: time.Duration(i) + ms})
		}
		f.proc.AddSpans("lane", spans)
		f.Next(time.Second)
	},
	"labels": func(n int) {
		f := newFixture()
		for i := range 10 * n {
			f.th.AddLabeledSample(time.Duration(i), f.stack("a;b"), 0, 1, f.route(fmt.Sprint(i%(n/4))))
		}
		f.SplitByLabels("route").LabelsAsFrames("route").WriteTo(io.Discard)
	},
	"Arrange and Read": func(n int) {
		f := parallelBuild(n, n/10)
		f.Arrange(profile.ArrangeOptions{})
		writeAndRead(f.Profile)
	},
}

// Memory stands in for time, which a test cannot measure on a busy machine. BenchmarkGrowth has that.
func TestMemoryGrowsLinearly(t *testing.T) {
	for name, run := range growing {
		allocated := func(n int) float64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			run(n)
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if ratio := allocated(2000) / allocated(200); ratio > 20 {
			t.Errorf("%s allocates %.0f times as much at ten times the size", name, ratio)
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(growing)) {
		for _, n := range []int{2000, 20_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					growing[name](n)
				}
			})
		}
	}
}

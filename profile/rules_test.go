package profile_test

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

func TestSamplesComeOutInOrderWithTheirValues(t *testing.T) {
	f := newFixture()
	added := []profile.Sample{
		{Time: 3 * ms, Stack: f.stack("c"), Weight: 1},
		{Time: math.MaxInt64, Stack: f.stack("end"), CPU: math.MaxInt64, Weight: 1},
		{Time: ms, Stack: f.stack("a"), CPU: 1, Weight: -2.5},
		{Time: math.MinInt64 + 1, Weight: 1e300},
		{Time: ms, Stack: f.stack("b"), CPU: ms, Weight: 1},
	}
	for _, s := range added {
		f.th.AddWeightedSample(s.Time, s.Stack, s.CPU, s.Weight)
	}
	testenv.Equal(t, "samples", slices.Collect(f.th.Samples()), []profile.Sample{added[3], added[2], added[4], added[0], added[1]})
	profiletest.JSON(t, f.Profile)
}

func TestUnknownCPUTimeHasNoColumn(t *testing.T) {
	f := newFixture()
	f.sample(2, f.label("a"))
	column := []byte(`"threadCPUDelta":[`)
	if bytes.Contains(profiletest.JSON(t, f.Profile), column) {
		t.Error("there is a column of zeros")
	}
	f.th.AddSample(2*ms, profile.Stack{}, 1500)
	if !bytes.Contains(profiletest.JSON(t, f.Profile), append(column, "0,0,1.5]"...)) {
		t.Error("the column is not 0,0,1.5")
	}
}

func TestLibraryIdentity(t *testing.T) {
	f := newFixture()
	bare := f.proc.AddLibrary(mappedLibrary("lib", 0x1_0000))
	f.sample(1, frame.InstructionPointer(0x1_1000))
	testenv.Equal(t, "without a table", profiletest.Weights(f.Profile), weights{"0x1000": 1})
	testenv.Equal(t, "at another address, with a table", f.InternLibrary(mappedLibrary("lib", 0x5_0000, "f")), bare)
	testenv.Equal(t, "without a table again", f.InternLibrary(mappedLibrary("lib", 0)), bare)
	testenv.Equal(t, "with the table", profiletest.Weights(f.Profile), weights{"f": 1})
	if f.InternLibrary(library.LibraryInfo{Name: "lib", DebugName: "lib", Arch: "arm64"}) == bare {
		t.Error("Arch is not part of the identity")
	}
}

func TestLibraryCategories(t *testing.T) {
	f := newFixture()
	jit := f.InternCategory("JIT", profile.Green)
	f.SetLibraryCategory(f.InternLibrary(mappedLibrary("bpf", 0)), jit)
	f.AddKernelLibrary(mappedLibrary("bpf", 0x1_0000))
	f.AddKernelLibrary(mappedLibrary("kernel", 0x2_0000))
	user := f.proc.AddLibrary(mappedLibrary("user", 0x3_0000))
	stack := f.proc.InternCallchain([]uint64{0x1_0010, 0x2_0010, 0x3_0010})
	f.SetLibraryCategory(user, f.InternCategory("User", profile.Yellow))
	categories := maps.Collect(f.Categories())
	var got []string
	for _, info := range f.DescribeStack(stack) {
		got = append(got, categories[info.Category].Name)
	}
	testenv.Equal(t, "categories", got, []string{"User", "Kernel", "JIT"})
}

func TestForkCopiesWhatIsThereThen(t *testing.T) {
	f := newFixture()
	f.proc.SetLabel("k", "parent")
	child := f.proc.Fork(11, ms)
	f.proc.SetLabel("k", "later")
	testenv.Equal(t, "labels", maps.Collect(child.Labels()), map[string]string{"k": "parent"})
	testenv.Equal(t, "name", child.Name(), "app")
	worker, main, second := child.AddThread("w", 12, 0), child.AddThread("m", 11, 0), child.AddThread("m", 11, 0)
	testenv.Equal(t, "main threads", []bool{worker.IsMain(), main.IsMain(), second.IsMain()}, []bool{false, true, false})
}

func TestInterningLeavesItsSliceAlone(t *testing.T) {
	f := newFixture()
	chain := []uint64{1, 3, 5}
	first := f.proc.InternCallchain(chain)
	testenv.Equal(t, "the slice", chain, []uint64{1, 3, 5})
	chain[1] = 9
	testenv.Equal(t, "changed", profiletest.Folded(f.Profile, f.proc.InternCallchain(chain)), "0x4;0x8;0x1")
	testenv.Equal(t, "as before", f.proc.InternCallchain([]uint64{1, 3, 5}), first)
	testenv.Equal(t, "depth", len(f.DescribeStack(f.proc.InternCallchain(slices.Repeat(chain, 10_000)))), 30_000)
}

func TestSymbolicateAsksOnce(t *testing.T) {
	f := newFixture()
	lib := f.proc.AddLibrary(mappedLibrary("lib", 0, "table1", "table2"))
	red := f.InternCategory("c", profile.Red)
	f.sample(1, frame.InstructionPointer(0x9000), frame.InstructionPointer(0x1100), frame.InstructionPointer(0x1000).WithCategory(red), frame.InstructionPointer(0x1000))
	known := map[uint32]symtab.Resolution{0x1000: {Locations: []symtab.Location{{Function: "outer"}, {Function: "inner"}}}}
	var asked []uint32
	testenv.Must(t, f.Symbolicate(lib, resolverOf(known, &asked)))
	testenv.Equal(t, "asked", asked, []uint32{0x1000, 0x1100, 0x9000})

	f.sample(2, frame.InstructionPointer(0x1000), frame.InstructionPointer(0x8000))
	known[0x8000], asked = symtab.Resolution{Symbol: symtab.Symbol{Name: "_Z4latev"}}, nil
	testenv.Must(t, f.Symbolicate(lib, resolverOf(known, &asked)))
	testenv.Equal(t, "asked again", asked, []uint32{0x1100, 0x8000, 0x9000})

	failure := errors.New("no such luck")
	if err := f.Symbolicate(lib, resolverFunc(func([]uint32) ([]symtab.Resolution, error) { return nil, failure })); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	testenv.ErrorHas(t, f.Symbolicate(lib, resolverFunc(func([]uint32) ([]symtab.Resolution, error) { return nil, nil })), "0 answers for 2 addresses")
	testenv.Equal(t, "stacks", profiletest.Weights(f.Profile), weights{"0x9000;table2;outer;inner;outer;inner": 1, "outer;inner;late()": 2})
	profiletest.JSON(t, f.Profile)
}

// TestSpansAgreeWithTheClock asks at each instant which span is innermost.
func TestSpansAgreeWithTheClock(t *testing.T) {
	type span struct{ start, end int }
	for seed := range uint64(200) {
		r, f := rand.New(rand.NewPCG(seed, 0)), newFixture()
		spans := map[span]string{}
		for i := range r.IntN(8) {
			s := span{start: r.IntN(20) - 5}
			s.end = s.start + r.IntN(10)
			if spans[s] == "" {
				spans[s] = string(rune('a' + i))
				f.th.AddSpan(time.Duration(s.start)*ms, time.Duration(s.end)*ms, f.stack(spans[s]))
			}
		}
		from, to := r.IntN(10)-5, 6+r.IntN(20)
		want, wantCut := weights{}, weights{}
		for now := -5; now < 30; now++ {
			inner := span{start: math.MinInt}
			for s := range spans {
				if s.start <= now && now < s.end && (s.start > inner.start || s.start == inner.start && s.end < inner.end) {
					inner = s
				}
			}
			if name, ok := spans[inner]; ok {
				want[name]++
				if from <= now && now < to {
					wantCut[name]++
				}
			}
		}
		testenv.Equal(t, "weights", profiletest.Weights(f.Profile), want)
		testenv.Equal(t, "weights of a cut", profiletest.Weights(f.Cut(profile.Selection{Start: time.Duration(from) * ms, End: time.Duration(to) * ms})), wantCut)
	}
}

func TestSpansAmongSamples(t *testing.T) {
	f := fixtureWith(profile.Options{Interval: 2 * ms})
	f.sample(1, f.label("sampled"))
	f.th.AddSpan(10*ms, 16*ms, f.stack("outer;inner"))
	f.th.AddSpan(10*ms, 16*ms, f.stack("outer"))
	testenv.Equal(t, "weights", profiletest.Weights(f.Profile), weights{"sampled": 1, "outer;inner": 3})
}

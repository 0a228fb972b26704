package profile_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// A naiveSpace knows the name of every mapped address on its own.
type naiveSpace map[uint64]string

func (s naiveSpace) add(lib string, r library.Range, relativeStart uint64) {
	for address := r.Start; address < r.End; address++ {
		s[address] = fmt.Sprintf("%s!%#x", lib, address-r.Start+relativeStart)
	}
}

func (s naiveSpace) name(kernel naiveSpace, address uint64) string {
	for _, space := range []naiveSpace{s, kernel} {
		if name, ok := space[address]; ok {
			return name
		}
	}
	return fmt.Sprintf("!%#x", address)
}

// TestInterningAgreesWithNaiveModel changes mappings at random and keeps
// interning the same few stacks, which is when a stale cache would show.
func TestInterningAgreesWithNaiveModel(t *testing.T) {
	const kernelMarker, userMarker = 1<<64 - 128, 1<<64 - 512
	// The regions straddle the boundaries at which the caches and the keys split.
	regions := []uint64{0, 1<<20 - 20, 1<<32 - 20, 0x7f00_0000_0000, 1<<64 - 4095 - 60}
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		address := func() uint64 { return regions[r.IntN(len(regions))] + r.Uint64N(40) }
		someRange := func() library.Range {
			start := address()
			return library.Range{Start: start, End: start + 1 + r.Uint64N(20)}
		}
		chains := make([][]uint64, 12)
		for i := range chains {
			for range r.IntN(6) {
				chains[i] = append(chains[i], []uint64{address(), address(), address(), kernelMarker, userMarker}[r.IntN(5)])
			}
			if i > 0 && r.IntN(2) == 0 {
				chains[i] = append(chains[i], chains[r.IntN(i)]...)
			}
		}

		p := profile.New(profile.Options{})
		procs, spaces, kernel := []*profile.Process{p.AddProcess("p", 1, 0)}, []naiveSpace{{}}, naiveSpace{}
		th := procs[0].AddThread("t", 1, 0)
		stackOf, nameOf := map[string]profile.Stack{}, map[profile.Stack]string{}
		for step := range 4000 {
			which := r.IntN(len(procs))
			proc, space := procs[which], spaces[which]
			lib, at, rel := fmt.Sprint("lib", r.IntN(3)), someRange(), r.Uint64N(4)
			op := r.IntN(100)
			if step%200 >= 30 {
				op = 99 // a quiet stretch, in which the memo is used
			}
			switch {
			case op < 5:
				proc.AddLibMapping(p.InternLibrary(library.LibraryInfo{Name: lib}), at, uint32(rel))
				space.add(lib, at, rel)
			case op < 8 && at.Start >= rel:
				proc.AddLibrary(library.LibraryInfo{Name: lib, BaseAVMA: at.Start - rel, AVMARange: at})
				space.add(lib, at, rel)
			case op < 12:
				proc.RemoveLibMapping(at)
				maps.DeleteFunc(space, func(a uint64, _ string) bool { return at.Start <= a && a < at.End })
			case op < 13:
				p.AddKernelLibrary(library.LibraryInfo{Name: "k" + lib, BaseAVMA: at.Start, AVMARange: at})
				kernel.add("k"+lib, at, 0)
			case op < 14 && len(procs) < 4:
				procs, spaces = append(procs, proc.Fork(len(procs)+1, 0)), append(spaces, maps.Clone(space))
			default:
				chain := chains[r.IntN(len(chains))]
				var frames []frame.Frame
				var names []string
				for i, a := range slices.Backward(chain) {
					if a == kernelMarker || a == userMarker {
						continue
					}
					if i == 0 || chain[i-1] == kernelMarker || chain[i-1] == userMarker {
						frames, names = append(frames, frame.InstructionPointer(a)), append(names, space.name(kernel, a))
					} else {
						frames, names = append(frames, frame.ReturnAddress(a)), append(names, space.name(kernel, max(a, 1)-1))
					}
				}
				var got profile.Stack
				switch r.IntN(4) {
				case 0:
					got = proc.InternCallchain(chain)
				case 1:
					got = proc.InternStack(frames)
				case 2:
					got, names = proc.InternStack(append(frames, frame.Label(p.InternString("l")))), append(names, "!l")
				case 3:
					for _, f := range frames {
						got = proc.ExtendStack(got, f)
					}
				}
				want := strings.Join(names, ";")
				if earlier, ok := stackOf[want]; ok && earlier != got {
					t.Fatalf("seed %d, step %d: %q has two handles", seed, step, want)
				}
				if earlier, ok := nameOf[got]; ok && earlier != want {
					t.Fatalf("seed %d, step %d: %q got the handle of %q", seed, step, want, earlier)
				}
				stackOf[want], nameOf[got] = got, want
				th.AddSample(0, got, 0)
			}
		}
		// Only now, so that later mappings had their chance to disturb earlier stacks.
		for s, want := range nameOf {
			var names []string
			for _, f := range p.DescribeStack(s) {
				names = append(names, f.Module+"!"+f.Function)
			}
			if got := strings.Join(names, ";"); got != want {
				t.Fatalf("seed %d: got %q, want %q", seed, got, want)
			}
		}
		profiletest.JSON(t, p)
	}
}

package workload

import (
	"slices"
	"strconv"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

// A Target is a profile that holds the workload's process, ready for its samples.
type Target struct {
	*profile.Profile
	Process *profile.Process
	Threads [Threads]*profile.Thread

	frames []frame.Frame
	queued []Sample
	chains [][]uint64
	stacks []profile.Stack
}

// NewTarget returns a Target without samples.
func NewTarget() *Target {
	t := &Target{Profile: profile.New(profile.Options{Product: "workload"})}
	symbols := make([]symtab.Symbol, KernelSymbols)
	for i := range symbols {
		name, address := KernelSymbol(i)
		symbols[i] = symtab.Symbol{Address: address, Size: KernelSymbolSize, Name: name}
	}
	kernel := mapped("[kernel.kallsyms]", KernelBase, KernelSize)
	kernel.SymbolTable = symtab.New(symbols)
	t.AddKernelLibrary(kernel)

	t.Process = t.AddProcess("workload", 1, 0)
	for i := range Libs {
		t.Process.AddLibrary(mapped(LibName(i), LibBase(i), LibSize))
	}
	for i := range t.Threads {
		t.Threads[i] = t.Process.AddThread("thread "+strconv.Itoa(i), 1+i, 0)
	}
	return t
}

// LibName returns the name of library i.
func LibName(i int) string { return "lib" + strconv.Itoa(i) + ".so" }

func mapped(name string, base, size uint64) library.LibraryInfo {
	return library.LibraryInfo{Name: name, BaseAVMA: base, AVMARange: library.Range{Start: base, End: base + size}}
}

// Reverse turns each stack leaf first, the order in which a sampler gets them.
func (p Pool) Reverse() {
	for _, stack := range p {
		slices.Reverse(stack)
	}
}

// AddCallchain adds a sample of a reversed Pool through InternCallchain.
func (t *Target) AddCallchain(s Sample) { t.add(s, t.Process.InternCallchain(s.Stack)) }

// Queue is AddCallchain through InternCallchains, as for a sampler that drains a ring.
// Call Drain after the last sample.
func (t *Target) Queue(s Sample) {
	const batch = 32
	t.queued, t.chains = append(t.queued, s), append(t.chains, s.Stack)
	if len(t.queued) == batch {
		t.Drain()
	}
}

// Drain adds the samples that are queued.
func (t *Target) Drain() {
	t.stacks = t.Process.InternCallchains(t.stacks[:0], t.chains)
	for i, s := range t.queued {
		t.add(s, t.stacks[i])
	}
	t.queued, t.chains = t.queued[:0], t.chains[:0]
}

// AddFrames adds a sample through InternStack.
func (t *Target) AddFrames(s Sample) {
	frames := slices.Grow(t.frames[:0], len(s.Stack))[:len(s.Stack)]
	leaf := len(frames) - 1
	for i, address := range s.Stack[:leaf] {
		frames[i] = frame.ReturnAddress(address)
	}
	frames[leaf] = frame.InstructionPointer(s.Stack[leaf])
	t.frames = frames
	t.add(s, t.Process.InternStack(frames))
}

func (t *Target) add(s Sample, stack profile.Stack) {
	t.Threads[s.Thread].AddSample(time.Duration(s.TimeNanos), stack, time.Duration(s.CPUMicros)*time.Microsecond)
}

// Package workload generates a fixed stream of profiler samples, so that
// profile writers in any language can be timed on the same work.
// A port does the same work if it gets the checksums in workload_test.go.
package workload

import (
	"iter"
	"strconv"
)

// The process has Threads threads and Libs libraries, none with symbols.
// The kernel has KernelSymbols symbols of one size, laid end to end.
const (
	Threads = 8
	Libs    = 4
	LibSize = 1 << 24

	KernelBase       = 0xffff_ffff_8100_0000
	KernelSymbols    = 100_000
	KernelSymbolSize = 128
	KernelSize       = KernelSymbols * KernelSymbolSize

	PoolSize = 50_000
)

// LibBase returns the address at which library i is mapped.
func LibBase(i int) uint64 { return 0x5500_0000_0000 + uint64(i)<<32 }

// KernelSymbol returns the name and relative address of kernel symbol i.
func KernelSymbol(i int) (name string, addr uint32) {
	return "kernel_function_" + strconv.Itoa(i), uint32(i * KernelSymbolSize)
}

// A Sample is one observation of one thread.
type Sample struct {
	Thread    int
	TimeNanos uint64 // since the start of the profile
	CPUMicros uint64 // since the thread's previous sample

	// Stack lists addresses from the root to the leaf. The last is an
	// instruction pointer and the others are return addresses.
	// It belongs to the Pool and must not be changed.
	Stack []uint64
}

// A Pool holds the call stacks that samples are drawn from.
type Pool [][]uint64

// NewPool builds the pool. Each stack starts with the callers of an earlier one.
func NewPool() Pool {
	r := rng(1)
	pool := make(Pool, PoolSize)
	callers := make([]int, PoolSize) // user return addresses in each stack
	for i := range pool {
		depth := 8 + r.below(41) + r.below(5)*r.below(5)
		inKernel := r.below(10) == 0
		callers[i] = depth - 1
		if inKernel {
			callers[i] = depth - 4
		}

		stack := make([]uint64, 0, depth)
		if i > 0 {
			parent := r.below(i)
			shared := min(callers[parent], callers[i]-r.below(4))
			stack = append(stack, pool[parent][:shared]...)
		}
		for len(stack) < callers[i] {
			stack = append(stack, r.userFunc()+16*uint64(1+r.below(4)))
		}
		if inKernel {
			for len(stack) < depth-1 {
				stack = append(stack, r.kernelFunc()+16*uint64(1+r.below(4)))
			}
			stack = append(stack, r.kernelFunc()+uint64(r.below(KernelSymbolSize)))
		} else {
			stack = append(stack, r.userFunc()+uint64(r.below(256)))
		}
		pool[i] = stack
	}
	return pool
}

// Samples yields the first n samples of the stream.
func (p Pool) Samples(n int) iter.Seq[Sample] {
	return func(yield func(Sample) bool) {
		r := rng(2)
		var current [Threads]int
		for i := range n {
			s := Sample{Thread: i % Threads}
			if r.below(4) != 0 {
				current[s.Thread] = r.below(1 + r.skewed(len(p)))
			}
			s.Stack = p[current[s.Thread]]
			s.TimeNanos = uint64(i/Threads)*1_000_000 + uint64(r.below(50_000))
			s.CPUMicros = uint64(500 + r.below(451))
			if !yield(s) {
				return
			}
		}
	}
}

// Checksums identify a run. A port that gets the same ones does the same work.
type Checksums struct {
	Frames     int    // distinct addresses, return addresses counted as address-1
	StackNodes int    // distinct (parent node, frame) pairs over all threads
	Depths     int    // sum of the depths of all samples
	Sum        uint64 // wrapping sum of every raw address, time and CPU delta
}

// Checksums computes the checksums of the first n samples.
func (p Pool) Checksums(n int) Checksums {
	type node struct {
		parent int
		frame  uint64
	}
	var c Checksums
	frames := map[uint64]bool{}
	nodes := map[node]int{}
	for s := range p.Samples(n) {
		c.Depths += len(s.Stack)
		c.Sum += s.TimeNanos + s.CPUMicros
		parent := 0
		for i, addr := range s.Stack {
			c.Sum += addr
			if i < len(s.Stack)-1 {
				addr--
			}
			key := node{parent, addr}
			parent = nodes[key]
			if parent == 0 {
				parent = len(nodes) + 1
				nodes[key] = parent
				frames[addr] = true
			}
		}
	}
	c.Frames, c.StackNodes = len(frames), len(nodes)
	return c
}

// rng is the state of a splitmix64 generator.
type rng uint64

// below returns a number in [0, n), for n below 2^32.
func (r *rng) below(n int) int {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	z ^= z >> 31
	return int((z >> 32) * uint64(n) >> 32)
}

// skewed returns a number in [0, n), small ones more often.
func (r *rng) skewed(n int) int { return r.below(1 + r.below(n)) }

func (r *rng) userFunc() uint64 {
	return LibBase(r.below(Libs)) + 256*uint64(r.skewed(4096))
}

func (r *rng) kernelFunc() uint64 {
	return KernelBase + KernelSymbolSize*50*uint64(r.skewed(KernelSymbols/50))
}

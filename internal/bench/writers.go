//go:build linux

package main

import (
	"io"

	"github.com/fxprof/fxprof/internal/workload"
	"github.com/fxprof/fxprof/library"
)

const (
	viaCallchain = "InternCallchain"
	viaStack     = "InternStack"
	withGzip     = "InternCallchain+gzip"
	withChurn    = "InternCallchain+mmap"
	peer         = "pprof"
	peerWithGzip = "pprof+gzip"
)

const cold, usual, large = 100_000, 1_000_000, 10_000_000

// trials is one round. The peer is left out at the large size, where it needs about 10 GiB.
var trials = []trial{
	{viaCallchain, cold}, {viaStack, cold}, {peer, cold},
	{viaCallchain, usual}, {peer, usual}, {viaStack, usual}, {withChurn, usual},
	{withGzip, usual}, {peerWithGzip, usual},
	{viaCallchain, large}, {viaStack, large},
}

var writers = map[string]func(samples int) (result, error){
	viaCallchain: func(n int) (result, error) {
		t := workload.NewTarget()
		return measure(leafFirst(), n, t.AddCallchain, plain(t))
	},
	viaStack: func(n int) (result, error) {
		t := workload.NewTarget()
		return measure(workload.NewPool(), n, t.AddFrames, plain(t))
	},
	withGzip: func(n int) (result, error) {
		t := workload.NewTarget()
		return measure(leafFirst(), n, t.AddCallchain, t.WriteGzip)
	},
	withChurn: func(n int) (result, error) {
		t := workload.NewTarget()
		return measure(leafFirst(), n, churning(t), plain(t))
	},
	peer: func(n int) (result, error) {
		t := newPprofTarget()
		return measure(leafFirst(), n, t.add, t.WriteUncompressed)
	},
	peerWithGzip: func(n int) (result, error) {
		t := newPprofTarget()
		return measure(leafFirst(), n, t.add, t.Write)
	},
}

func leafFirst() workload.Pool {
	pool := workload.NewPool()
	pool.Reverse()
	return pool
}

func plain(t *workload.Target) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := t.WriteTo(w)
		return err
	}
}

// churning changes the mappings at every eighth sample. It loads and unloads a
// plug-in at changing addresses, and maps one of the busy libraries anew.
func churning(t *workload.Target) func(workload.Sample) {
	var libs [workload.Libs]library.Handle
	for i := range libs {
		libs[i] = t.InternLibrary(library.LibraryInfo{Name: workload.LibName(i)})
	}
	plugin := t.InternLibrary(library.LibraryInfo{Name: "plugin.so"})
	turn := 0
	return func(s workload.Sample) {
		if s.Thread == 0 {
			turn++
			start := 0x7f00_0000_0000 + uint64(turn/2)<<16
			if r := (library.Range{Start: start, End: start + 1<<16}); turn%2 == 0 {
				t.Process.AddLibMapping(plugin, r, 0)
			} else {
				t.Process.RemoveLibMapping(r)
			}
			i := turn % len(libs)
			t.Process.AddLibMapping(libs[i], library.Range{Start: workload.LibBase(i), End: workload.LibBase(i) + workload.LibSize}, 0)
		}
		t.AddCallchain(s)
	}
}

func measure(pool workload.Pool, n int, add func(workload.Sample), write func(io.Writer) error) (result, error) {
	start := cpuSoFar()
	var total uint64
	for s := range pool.Samples(n) {
		sum := s.TimeNanos + s.CPUMicros
		for _, address := range s.Stack {
			sum += address
		}
		total += sum
		add(s)
	}
	added := cpuSoFar()
	var out byteCounter
	err := write(&out)
	return result{Add: added - start, Write: cpuSoFar() - added, Bytes: int64(out), Sum: total}, err
}

type byteCounter int64

func (c *byteCounter) Write(b []byte) (int, error) {
	*c += byteCounter(len(b))
	return len(b), nil
}

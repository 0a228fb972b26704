//go:build linux

package main

import (
	"io"

	pprof "github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/internal/bench/workload"
	"github.com/fxprof/fxprof/library"
)

const (
	viaCallchain  = "InternCallchain"
	viaBatch      = "InternCallchains"
	viaStack      = "InternStack"
	withGzip      = "InternCallchain+gzip"
	withChurn     = "InternCallchain+mmap"
	withBusyChurn = "InternCallchain+busymmap"
	floor         = "no writer"
	peer          = "pprof"
	peerWithGzip  = "pprof+gzip"
	asJSLB        = "InternCallchain+JSLB"

	labeled, peerLabeled = "names+labels", "pprof:names+labels"
	traced, peerTraced   = "spans+markers", "pprof:spans+markers"
)

const cold, medium, usual, large = 100_000, 500_000, 1_000_000, 10_000_000

// trials is one round. The peer is left out at the large size, where it needs about 10 GiB.
var trials = []trial{
	{viaCallchain, cold}, {viaStack, cold}, {peer, cold},
	{floor, usual}, {viaBatch, usual}, {viaCallchain, usual}, {peer, usual}, {viaStack, usual}, {withChurn, usual}, {withBusyChurn, usual},
	{withGzip, usual}, {peerWithGzip, usual}, {asJSLB, usual},
	{labeled, medium}, {peerLabeled, medium}, {traced, medium}, {peerTraced, medium},
	{viaCallchain, large}, {viaStack, large},
}

var writers = map[string]func(samples int) (result, error){
	viaCallchain: func(n int) (result, error) {
		t := workload.NewTarget()
		return measure(leafFirst(), n, t.AddCallchain, plain(t))
	},
	viaBatch: func(n int) (result, error) {
		t := workload.NewTarget()
		return measure(leafFirst(), n, t.Queue, func(w io.Writer) error {
			t.Drain()
			return plain(t)(w)
		})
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
		return measure(leafFirst(), n, churning(t, "plugin.so", 0x7f00_0000_0000), plain(t))
	},
	withBusyChurn: func(n int) (result, error) {
		t := workload.NewTarget()
		return measure(leafFirst(), n, churning(t, workload.LibName(0), workload.LibBase(0)), plain(t))
	},
	asJSLB: func(n int) (result, error) {
		t := workload.NewTarget()
		return measure(leafFirst(), n, t.AddCallchain, func(w io.Writer) error {
			_, err := t.WriteJSLB(w)
			return err
		})
	},
	labeled: func(n int) (result, error) {
		t := newNamedTarget()
		return measure(leafFirst(), n, t.addLabeled, plain(t))
	},
	traced: func(n int) (result, error) {
		t := newNamedTarget()
		return measure(leafFirst(), n, t.addTraced, plain(t))
	},
	peerLabeled: func(n int) (result, error) {
		t := newNamedPprofTarget(&pprof.ValueType{Type: "samples", Unit: "count"}, &pprof.ValueType{Type: "cpu", Unit: "microseconds"})
		return measure(leafFirst(), n, t.addLabeled, t.WriteUncompressed)
	},
	peerTraced: func(n int) (result, error) {
		t := newNamedPprofTarget(&pprof.ValueType{Type: "time", Unit: "nanoseconds"})
		return measure(leafFirst(), n, t.addTraced, t.WriteUncompressed)
	},
	floor: func(n int) (result, error) {
		return measure(leafFirst(), n, func(workload.Sample) {}, func(io.Writer) error { return nil })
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

func plain(t io.WriterTo) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := t.WriteTo(w)
		return err
	}
}

// churning unmaps a library and maps it again at every eighth sample.
func churning(t *workload.Target, name string, base uint64) func(workload.Sample) {
	lib, r := t.InternLibrary(library.LibraryInfo{Name: name}), library.Range{Start: base, End: base + workload.LibSize}
	return func(s workload.Sample) {
		if s.Thread == 0 {
			t.Process.RemoveLibMapping(r)
			t.Process.AddLibMapping(lib, r, 0)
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

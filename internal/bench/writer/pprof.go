//go:build linux

package main

import (
	"github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/internal/bench/workload"
)

// A pprofTarget takes the workload as a pprof producer would: one Location for
// each address, one Sample for each sample, and no labels for time or thread.
type pprofTarget struct {
	*profile.Profile
	locations   map[uint64]*profile.Location
	kernelNames []string
	functions   map[uint64]*profile.Function // by kernel symbol
}

func newPprofTarget() *pprofTarget {
	t := &pprofTarget{
		Profile: &profile.Profile{
			SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "microseconds"}},
		},
		locations:   map[uint64]*profile.Location{},
		kernelNames: make([]string, workload.KernelSymbols),
		functions:   map[uint64]*profile.Function{},
	}
	for i := range t.kernelNames {
		t.kernelNames[i], _ = workload.KernelSymbol(i)
	}
	addMapping := func(file string, start, size uint64) {
		t.Mapping = append(t.Mapping, &profile.Mapping{ID: uint64(len(t.Mapping) + 1), File: file, Start: start, Limit: start + size})
	}
	for i := range workload.Libs {
		addMapping(workload.LibName(i), workload.LibBase(i), workload.LibSize)
	}
	addMapping("[kernel.kallsyms]", workload.KernelBase, workload.KernelSize)
	return t
}

// add takes a sample whose stack is leaf first.
func (t *pprofTarget) add(s workload.Sample) {
	locations := make([]*profile.Location, len(s.Stack))
	for i, address := range s.Stack {
		if i > 0 {
			address--
		}
		locations[i] = t.locations[address]
		if locations[i] == nil {
			locations[i] = t.newLocation(address)
		}
	}
	t.Sample = append(t.Sample, &profile.Sample{Location: locations, Value: []int64{1, int64(s.CPUMicros)}})
}

func (t *pprofTarget) newLocation(address uint64) *profile.Location {
	l := &profile.Location{ID: uint64(len(t.Location) + 1), Address: address}
	for _, m := range t.Mapping {
		if m.Start <= address && address < m.Limit {
			l.Mapping = m
		}
	}
	if address >= workload.KernelBase {
		symbol := (address - workload.KernelBase) / workload.KernelSymbolSize
		if t.functions[symbol] == nil {
			t.functions[symbol] = &profile.Function{ID: uint64(len(t.Function) + 1), Name: t.kernelNames[symbol]}
			t.Function = append(t.Function, t.functions[symbol])
		}
		l.Line = []profile.Line{{Function: t.functions[symbol]}}
	}
	t.Location = append(t.Location, l)
	t.locations[address] = l
	return l
}

package recorder

import (
	"slices"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/library"
)

const kernelName = "[kernel.kallsyms]"

// unknownKernelCode is the module of kernel addresses that are in no other. They stay absolute.
var unknownKernelCode = new(module)

type kernel struct {
	code     code
	loaded   bool
	mappings []perfevent.Mmap // as perf described it and its modules
}

func (k *kernel) note(m *perfevent.Mmap) {
	kept := *m
	kept.BuildID = slices.Clone(m.BuildID)
	k.mappings = append(k.mappings, kept)
}

func (b *Builder) kernelPlace(address uint64) place {
	k := &b.kernel
	if !k.loaded && b.options.Kernel != nil {
		k.loaded = true
		for _, info := range b.options.Kernel(k.mappings) {
			if r := info.AVMARange; r.Start < r.End && fits(r.Start-info.BaseAVMA, r.End-r.Start) {
				k.code.add(r, &module{info: withoutAddresses(info), category: kernelCategory}, uint32(r.Start-info.BaseAVMA))
			}
		}
	}
	if m, rel := k.code.find(address); m != nil {
		return place{m, uint64(rel)}
	}
	return place{unknownKernelCode, address}
}

func withoutAddresses(info library.LibraryInfo) library.LibraryInfo {
	info.BaseAVMA, info.AVMARange = 0, library.Range{}
	return info
}

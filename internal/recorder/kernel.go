package recorder

import (
	"strings"

	"github.com/fxprof/fxprof/internal/perfevent"
	"github.com/fxprof/fxprof/library"
)

const kernelName = "[kernel.kallsyms]"

// unknownKernelCode is the module of kernel addresses that are in no other. They stay absolute.
var unknownKernelCode = new(module)

type kernel struct {
	code    code
	loaded  bool
	mapping *perfevent.Mmap // as perf described it
}

func (k *kernel) note(m *perfevent.Mmap) {
	if strings.HasPrefix(m.Path, kernelName) {
		k.mapping = &perfevent.Mmap{Start: m.Start, End: m.End, Offset: m.Offset, Path: m.Path, BuildID: append([]byte(nil), m.BuildID...)}
	}
}

func (b *Builder) kernelPlace(address uint64) place {
	k := &b.kernel
	if !k.loaded && b.options.Kernel != nil {
		k.loaded = true
		for _, info := range b.options.Kernel(k.mapping) {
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

package code

import (
	"slices"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/tables"
	"github.com/fxprof/fxprof/internal/unwind"
)

const kernelName = "[kernel.kallsyms]"

// kernel is the code of the kernel and its modules.
type kernel struct {
	described []perfevent.Mmap // by perf
	loaded    bool
	mappings  tables.Mappings // Delta is an index into parts
	parts     []span
	last      span
}

// MapKernel takes note of a mapping of the kernel or a module. Only perf makes such records.
func (c *Catalog) MapKernel(m *perfevent.Mmap) {
	kept := *m
	kept.BuildID = slices.Clone(m.BuildID)
	c.kernel.described = append(c.kernel.described, kept)
}

// PrepareKernel does now what the first kernel frame would do otherwise, while the
// rings might overflow.
func (c *Catalog) PrepareKernel() {
	k := &c.kernel
	if k.loaded {
		return
	}
	k.loaded = true
	libraries, err := c.options.Host.kernel(k.described)
	if err != nil {
		c.warn(NoKernelNames, kernelName, err)
	}
	for _, info := range libraries {
		if r := info.AVMARange; r.Start < r.End && fits(r.Start-info.BaseAVMA, r.End-r.Start) {
			k.mappings.Add(tables.Mapping{First: r.Start, Last: r.End - 1, Delta: uint64(len(k.parts))})
			k.parts = append(k.parts, span{module: &Module{withoutAddresses(info), Kernel, kernelTable{}}, base: info.BaseAVMA})
		}
	}
}

func (c *Catalog) kernelPlace(address uint64) Place {
	k := &c.kernel
	if address-k.last.start >= k.last.size {
		c.PrepareKernel()
		around, mapped := k.mappings.Around(address)
		if !mapped {
			return Place{unknownKernel, address}
		}
		k.last = k.parts[around.Delta]
		k.last.start, k.last.size = around.First, around.Last-around.First+1
	}
	return Place{k.last.module, address - k.last.base}
}

// KernelFunction returns the name of the kernel's function at p, or "" if it is not
// known or p is not in the kernel.
func (p Place) KernelFunction() string {
	if p.Module == nil || p.Module.Kind != Kernel {
		return ""
	}
	symbol, _ := p.Module.Info.SymbolTable.Lookup(uint32(p.Address))
	return symbol.Name
}

// kernelTable is the source of kernel code whose library holds its symbols.
type kernelTable struct{}

func (kernelTable) rules(uint32, int64) (*unwind.Module, uint32) { return nil, 0 }
func (kernelTable) place(m *Module, rel uint32) Place            { return Place{m, uint64(rel)} }
func (kernelTable) name(*Lookup)                                 {}

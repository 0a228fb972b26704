package profile

import (
	"iter"

	"github.com/fxprof/fxprof/internal/tables"
	"github.com/fxprof/fxprof/library"
)

// A Mapping is a range of absolute addresses that stands for those of a library
// from RelativeStart on. Mappings are not saved.
type Mapping struct {
	Library       library.Handle
	Range         library.Range
	RelativeStart uint32
}

// Mappings yields what the process has mapped now, by address, without the kernel.
func (proc *Process) Mappings() iter.Seq[Mapping] {
	return proc.mustExist().profile.listMappings(&proc.mappings)
}

// KernelMappings yields what [Profile.AddKernelLibrary] has mapped, by address.
func (p *Profile) KernelMappings() iter.Seq[Mapping] { return p.mustExist().listMappings(&p.kernel) }

func (p *Profile) listMappings(all *tables.Mappings) iter.Seq[Mapping] {
	return func(yield func(Mapping) bool) {
		snapshot := all.Clone() // so that the loop's body may map and unmap
		for m := range snapshot.All() {
			if !yield(p.describeMapping(m)) {
				return
			}
		}
	}
}

func (p *Profile) describeMapping(m tables.Mapping) Mapping {
	s, relativeStart := p.splitKey(m.First + m.Delta)
	return Mapping{p.library(s.index()), library.Range{Start: m.First, End: m.Last + 1}, relativeStart}
}

package profile

import (
	"iter"
	"slices"

	"github.com/fxprof/fxprof/internal/handle"
	"github.com/fxprof/fxprof/library"
)

// A Placement is where a library lay in memory, as a format with absolute addresses
// has it. Unlike a [Mapping], it resolves no address, and it is saved with the profile,
// so that an exporter can give the original addresses back.
type Placement struct {
	Library    library.Handle
	Range      library.Range
	FileOffset uint64 // of Range.Start
	Base       uint64 // the absolute address of the library's relative address 0
	BuildID    string // as the format spelt it, which need not be hexadecimal
}

// AddPlacement adds a placement, unless the profile has an equal one.
func (p *Profile) AddPlacement(at Placement) {
	p.mustExist()
	if _, ok := p.libraryRow("AddPlacement", at.Library); ok {
		at.BuildID = valid(at.BuildID)
		p.placements.Intern(at)
	}
}

// Placements yields the placements in the order in which they were added.
func (p *Profile) Placements() iter.Seq[Placement] {
	return slices.Values(p.mustExist().placements.Rows)
}

// SetKernelLibrary records that a library is a part of the kernel, without mapping it.
func (p *Profile) SetKernelLibrary(lib library.Handle) {
	p.mustExist()
	if row, ok := p.libraryRow("SetKernelLibrary", lib); ok {
		p.libraries[row].kernel = true
	}
}

// IsKernelLibrary reports whether [Profile.AddKernelLibrary] or
// [Profile.SetKernelLibrary] was given the library.
func (p *Profile) IsKernelLibrary(lib library.Handle) bool {
	p.mustExist()
	row := p.optionalLibrary("IsKernelLibrary", lib)
	return row != 0 && p.libraries[row-1].kernel
}

// SetExecutable says which library is the program that the process runs.
func (proc *Process) SetExecutable(lib library.Handle) {
	proc.mustExist()
	proc.executable = proc.profile.optionalLibrary("SetExecutable", lib)
}

// Executable returns what [Process.SetExecutable] set, or the zero Handle.
func (proc *Process) Executable() library.Handle {
	proc.mustExist()
	return library.Handle(optionalRef[handle.Libraries](proc.profile, proc.executable))
}

func (p *Profile) optionalLibrary(call string, lib library.Handle) optional {
	return optionalRow(p, call, "library", handle.Ref[handle.Libraries](lib))
}

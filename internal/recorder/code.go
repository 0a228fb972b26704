package recorder

import (
	"path"
	"strings"

	"github.com/fxprof/fxprof/internal/elffile"
	"github.com/fxprof/fxprof/internal/perfevent"
	"github.com/fxprof/fxprof/internal/tables"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/library"
)

// A module is a binary as stacks need it. Module 0 is all code that has no file.
type module struct {
	unwind *unwind.Module
	pureGo bool
	// toOriginal is not nil for the binary that was made from the BOLT original.
	toOriginal func(rel uint32) (uint32, bool)
}

// code is everything executable in a process. It is an unwind.Code.
type code struct {
	// mappings turn an address into its module's number above its relative address.
	mappings   tables.Mappings
	modules    *[]module
	last       tables.Mapping // most frames are in the same library as the one before
	hasLast    bool
	executable *module // the first thing that was mapped
}

func (c *code) clone() code {
	return code{mappings: c.mappings.Clone(), modules: c.modules, executable: c.executable}
}

func (c *code) add(r library.Range, module, relativeStart uint32) {
	c.mappings.Add(tables.Mapping{First: r.Start, Last: r.End - 1, Delta: uint64(module)<<32 + uint64(relativeStart) - r.Start})
	if c.hasLast = false; c.executable == nil {
		c.executable = &(*c.modules)[module]
	}
}

func (c *code) find(address uint64) (m *module, rel uint32, ok bool) {
	if !c.hasLast || address < c.last.First || address > c.last.Last {
		if c.last, c.hasLast = c.mappings.Around(address); !c.hasLast {
			return &(*c.modules)[0], 0, false
		}
	}
	key := address + c.last.Delta
	return &(*c.modules)[key>>32], uint32(key), true
}

func (c *code) At(address uint64) (*unwind.Module, uint32, bool) {
	m, rel, ok := c.find(address)
	return m.unwind, rel, ok
}

// maxComm is where the kernel cuts a thread's name.
const maxComm = 15

// Mmap maps a library or a region of JIT code.
func (b *Builder) Mmap(m *perfevent.Mmap) {
	name := strings.TrimSuffix(m.Path, " (deleted)")
	if m.Start >= m.End || name == "[vsyscall]" {
		return
	}
	th := b.thread(m.Origin)
	proc, r := th.process, library.Range{Start: m.Start, End: m.End}
	if isAnonymous(name) {
		b.mapJIT(proc, r)
		return
	}
	info, ok := b.binaries.describe(m, name)
	if !ok || info.binary.file == nil && strings.HasPrefix(name, "/memfd:") { // some JITs map their code twice
		b.mapJIT(proc, r)
		return
	}
	lib := b.profile.InternLibrary(info.LibraryInfo)
	b.profile.SetLibraryCategory(lib, b.categories.user)
	b.binaries.register(lib, info.binary)
	proc.AddLibMapping(lib, r, info.relativeStart)
	proc.code.add(r, b.moduleOf(info), info.relativeStart)
	if name := path.Base(name); len(th.name) == maxComm && strings.HasPrefix(name, th.name) {
		th.rename(name)
	}
}

func isAnonymous(name string) bool {
	return name != vdsoName && (!strings.HasPrefix(name, "/") || name == "//anon" || name == "/dev/zero" || name == "/anon_hugepage")
}

func (b *Builder) moduleOf(info mappedLibrary) uint32 {
	bin := info.binary
	if bin.module != 0 || bin.file == nil {
		return bin.module
	}
	if f, err := elffile.New(bin.file); err == nil {
		m := module{unwind: unwind.NewModule(f), pureGo: b.options.ForPureGo && isPureGo(f), toOriginal: b.mapToOriginal(f, info)}
		bin.module, b.modules = uint32(len(b.modules)), append(b.modules, m)
	}
	return bin.module
}

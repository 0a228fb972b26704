package recorder

import (
	"math"
	"path"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/perf/procfs"
	"github.com/fxprof/fxprof/internal/tables"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/library"
)

// A module is a library: a binary, a part of the kernel or a region of JIT code.
type module struct {
	// Snapshots read these, so they never change.
	info     library.LibraryInfo // without addresses
	category category
	binary   *binary    // where its names are,
	jit      *jitRegion // or here, unless info has them

	unwind *unwind.Module
	pureGo bool
	// toOriginal is not nil for the binary that was made from the BOLT original.
	toOriginal func(rel uint32) (uint32, bool)

	segment uint64 // the serial of the last one that it is in
	handle  library.Handle
}

// code is everything executable in a process or in the kernel. It is an unwind.Code.
type code struct {
	// mappings turn an address into an index of modules above its relative address.
	mappings   tables.Mappings
	modules    []*module
	version    uint64  // changes with the mappings
	executable *module // the first file that was mapped

	last    tables.Mapping // most frames are in the same library as the one before
	hasLast bool
}

func (c *code) clone() code {
	return code{mappings: c.mappings.Clone(), modules: slices.Clone(c.modules), executable: c.executable}
}

func (c *code) add(r library.Range, m *module, relativeStart uint32) {
	i := len(c.modules) - 1
	for i >= 0 && c.modules[i] != m {
		i--
	}
	if i < 0 {
		i, c.modules = len(c.modules), append(c.modules, m)
	}
	c.mappings.Add(tables.Mapping{First: r.Start, Last: r.End - 1, Delta: uint64(i)<<32 + uint64(relativeStart) - r.Start})
	c.hasLast = false
}

// find returns nil where nothing is mapped.
func (c *code) find(address uint64) (m *module, rel uint32) {
	if !c.hasLast || address < c.last.First || address > c.last.Last {
		if c.last, c.hasLast = c.mappings.Around(address); !c.hasLast {
			return nil, 0
		}
	}
	key := address + c.last.Delta
	return c.modules[key>>32], uint32(key)
}

func (c *code) At(address uint64) (*unwind.Module, uint32, bool) {
	if m, rel := c.find(address); m != nil {
		return m.unwind, rel, true
	}
	return nil, 0, false
}

// fits reports whether the relative addresses of a mapping stay below 2^31.
func fits(relativeStart, size uint64) bool {
	return relativeStart <= math.MaxInt32 && size <= math.MaxInt32-relativeStart
}

// maxComm is where the kernel cuts a thread's name.
const maxComm = 15

// Mmap maps a library or a region of JIT code.
func (b *Builder) Mmap(m *perfevent.Mmap) {
	name := strings.TrimSuffix(m.Path, deletedSuffix)
	if m.Kernel {
		b.kernel.note(m)
	}
	if m.Kernel || m.Start >= m.End || name == "[vsyscall]" {
		return
	}
	th := b.thread(m.Origin)
	proc, r := th.process, library.Range{Start: m.Start, End: m.End}
	if proc.code.version = b.serial(); isAnonymous(name) {
		b.mapJIT(proc, r)
		return
	}
	bin := b.binaries.find(m, name)
	relativeStart := bin.relativeStart(m.Offset, m.End-m.Start)
	if !fits(relativeStart, m.End-m.Start) || bin.file == nil && strings.HasPrefix(name, "/memfd:") { // some JITs map their code twice
		b.mapJIT(proc, r)
		return
	}
	if proc.code.add(r, b.moduleOf(bin), uint32(relativeStart)); proc.code.executable == nil && name != vdsoName {
		proc.code.executable = bin.module
	}
	if name := path.Base(name); len(th.name) == maxComm && strings.HasPrefix(name, th.name) {
		th.rename(name)
	}
}

const deletedSuffix = " (deleted)"

func isAnonymous(name string) bool {
	return name != vdsoName && (!strings.HasPrefix(name, "/") || name == "//anon" || name == "/dev/zero" || name == "/anon_hugepage")
}

func (b *Builder) moduleOf(bin *binary) *module {
	if bin.module != nil {
		return bin.module
	}
	m := &module{info: bin.info, category: userCategory, binary: bin}
	if bin.module = m; bin.file == nil {
		return m
	}
	if f, err := elffile.New(bin.file); err == nil {
		m.unwind, m.pureGo, m.toOriginal = unwind.NewModule(f), b.options.ForPureGo && isPureGo(f), b.mapToOriginal(f, bin)
	}
	return m
}

// language returns that of a process's executable. It is worked out at the first sample.
func (b *Builder) language(proc *process) library.Language {
	if proc.lastSegment != 0 {
		return proc.language
	}
	if exe := proc.code.executable; exe != nil && exe.binary.file != nil {
		proc.language = exe.binary.language()
	} else if b.options.Past == nil {
		if file, err := safefile.Open(procfs.Path(proc.pid, "exe")); err == nil {
			proc.language = library.DetectLanguage(file)
			file.Close()
		}
	}
	return proc.language
}

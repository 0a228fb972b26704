package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/fxprof/fxprof/internal/procfs"
	"github.com/fxprof/fxprof/internal/safefile"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/symtab"
)

// Relative addresses are 31 bits, so each aligned GiB of JIT code is a library.
const jitRegionSize = 1 << 30

// maxJITRegions bounds the libraries of one mapping. Sanitizers and runtimes
// reserve terabytes that hold no code.
const maxJITRegions = 16

// A perfMap is the file in which a process lists its JIT code.
type perfMap struct {
	name   string // as the process sees it
	serial int    // tells apart processes that had one pid
	read   func() (*symtab.PerfMap, error)
}

type jitRegion struct {
	*perfMap
	base uint64
}

func (b *Builder) mapJIT(proc *process, r library.Range) {
	if proc.perfMap == nil {
		proc.perfMap = b.findPerfMap(proc)
	}
	proc.RemoveLibMapping(r)
	for n := 0; r.Start < r.End && n < maxJITRegions; n++ {
		base := r.Start &^ (jitRegionSize - 1)
		part := library.Range{Start: r.Start, End: min(r.End-1, base+jitRegionSize-1) + 1}
		lib := b.profile.InternLibrary(library.LibraryInfo{
			Name: "[jit]", Path: proc.perfMap.name, DebugPath: fmt.Sprintf("%s#%d@%#x", proc.perfMap.name, proc.perfMap.serial, base),
		})
		b.profile.SetLibraryCategory(lib, b.categories.jit)
		b.jits[lib] = jitRegion{proc.perfMap, base}
		proc.AddLibMapping(lib, part, uint32(part.Start-base))
		proc.code.add(part, 0, 0)
		r.Start = part.End
	}
}

// findPerfMap notes where the file is while the process is there to ask. It is
// read at the end, when it is complete.
func (b *Builder) findPerfMap(proc *process) *perfMap {
	file := fmt.Sprintf("/perf-%d.map", procfs.InnerPID(proc.PID()))
	path := cmp.Or(b.binaries.hold(procfs.Path(proc.PID(), "root/tmp")), "/tmp") + file
	var notBefore time.Time // a process that we attached to started at no known time
	if proc.Start() > 0 {
		notBefore = b.options.Profile.Start.Add(proc.Start() - time.Second)
	}
	return &perfMap{name: "/tmp" + file, serial: len(b.jits), read: sync.OnceValues(func() (*symtab.PerfMap, error) {
		f, err := safefile.Open(path)
		if err != nil {
			return nil, fmt.Errorf("/tmp%s: %w", file, errors.Unwrap(err))
		}
		defer f.Close()
		if stat, err := f.Stat(); err != nil || stat.ModTime().Before(notBefore) {
			return nil, fmt.Errorf("/tmp%s is left over from an earlier process", file)
		}
		return symtab.ParsePerfMap(f)
	})}
}

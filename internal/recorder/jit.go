package recorder

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/perf/procfs"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/symtab"
)

// Relative addresses are 31 bits, so each aligned GiB of JIT code is a library.
const jitRegionSize = 1 << 30

// maxJITRegions bounds the libraries of one mapping. Sanitizers and runtimes
// reserve terabytes that hold no code.
const maxJITRegions = 16

// A perfMap is the file in which a process lists its JIT code. It is read when a
// profile is saved, and is then as complete as it can be.
type perfMap struct {
	dir       *directory // the process's /tmp, or nil for ours
	file      string
	notBefore time.Time

	regions map[uint64]*module // by their bases; only for the Builder
}

type jitRegion struct {
	*perfMap
	base uint64
}

func (b *Builder) mapJIT(proc *process, r library.Range) {
	if proc.perfMap == nil {
		proc.perfMap = b.findPerfMap(proc)
	}
	proc.code.mappings.Remove(r.Start, r.End-1)
	for n := 0; r.Start < r.End && n < maxJITRegions; n++ {
		base := r.Start &^ (jitRegionSize - 1)
		part := library.Range{Start: r.Start, End: min(r.End-1, base+jitRegionSize-1) + 1}
		m := proc.perfMap.regions[base]
		if m == nil {
			name := proc.perfMap.name()
			// The serial tells apart processes that had one pid.
			info := library.LibraryInfo{Name: "[jit]", Path: name, DebugPath: fmt.Sprintf("%s#%d@%#x", name, proc.serial, base)}
			m = &module{info: info, category: jitCategory, jit: &jitRegion{proc.perfMap, base}}
			proc.perfMap.regions[base] = m
		}
		proc.code.add(part, m, uint32(part.Start-base))
		r.Start = part.End
	}
}

// findPerfMap notes where the file is while the process is there to ask.
func (b *Builder) findPerfMap(proc *process) *perfMap {
	m, pid := &perfMap{regions: map[uint64]*module{}}, proc.pid
	if b.options.Past == nil {
		pid, m.dir = procfs.InnerPID(pid), b.binaries.hold(procfs.Path(pid, "root/tmp"))
		if proc.start > 0 { // a process that we attached to started at no known time
			m.notBefore = b.options.Profile.Start.Add(proc.start - time.Second)
		}
	}
	m.file = fmt.Sprintf("/perf-%d.map", pid)
	return m
}

// name is the path as the process sees it.
func (m *perfMap) name() string { return "/tmp" + m.file }

func (m *perfMap) read() (*symtab.PerfMap, error) {
	path := m.name()
	if m.dir != nil {
		path = m.dir.path + m.file
		defer runtime.KeepAlive(m.dir)
	}
	f, err := safefile.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.name(), errors.Unwrap(err))
	}
	defer f.Close()
	if stat, err := f.Stat(); err != nil || stat.ModTime().Before(m.notBefore) {
		return nil, fmt.Errorf("%s is left over from an earlier process", m.name())
	}
	return symtab.ParsePerfMap(f)
}

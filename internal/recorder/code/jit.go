package code

import (
	"errors"
	"fmt"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/symtab"
)

// Relative addresses are 31 bits, so each aligned GiB of JIT code is a library.
const jitRegionSize = 1 << 30

// A jit is the anonymous code of one process.
type jit struct {
	serial  uint64
	parent  *jit // whose code it inherited, or nil
	perfMap perfMapPlace
	tmp     *directory            // nil for ours
	regions map[uint64]*jitRegion // by their bases
}

// A jitRegion is the source of a module of JIT code.
type jitRegion struct {
	jit    *jit
	base   uint64
	module *Module
}

// newJIT notes where the lists are while the process is there to ask.
func (s *Space) newJIT(parent *jit) *jit {
	c := s.catalog
	j := &jit{serial: c.serial(), parent: parent, perfMap: c.options.Host.perfMap(s.pid, s.started), regions: map[uint64]*jitRegion{}}
	j.tmp = c.hold(j.perfMap.tmp)
	return j
}

func (c *Catalog) endJIT(j *jit) {}

func (j *jit) regionAround(address uint64) *jitRegion {
	base := address &^ (jitRegionSize - 1)
	r := j.regions[base]
	if r == nil {
		// The serial tells apart processes that had one pid.
		info := library.LibraryInfo{Name: "[jit]", Path: j.perfMapName(), DebugPath: fmt.Sprintf("%s#%d@%#x", j.perfMapName(), j.serial, base)}
		r = &jitRegion{jit: j, base: base}
		r.module = &Module{info, JIT, r}
		j.regions[base] = r
	}
	return r
}

func (r *jitRegion) rules(uint32, int64) (*unwind.Module, uint32) { return nil, 0 }
func (r *jitRegion) place(m *Module, rel uint32) Place            { return Place{m, uint64(rel)} }

func (r *jitRegion) name(l *Lookup) {
	for j := r.jit; j != nil; j = j.parent {
		// Most programs write no map, and a stray line costs little: neither earns a warning.
		names, err := j.readPerfMap()
		l.Tried = append(l.Tried, Attempt{j.perfMapName(), err})
		if names != nil {
			l.ask(names.Resolver(r.base))
		}
	}
}

// perfMapName is the path as the process sees it.
func (j *jit) perfMapName() string { return fmt.Sprintf("/tmp/perf-%d.map", j.perfMap.pid) }

func (j *jit) readPerfMap() (*symtab.PerfMap, error) {
	path := j.perfMapName()
	if j.tmp != nil {
		path = j.tmp.path + path[len("/tmp"):]
	}
	f, err := safefile.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.perfMapName(), errors.Unwrap(err))
	}
	defer f.Close()
	if stat, err := f.Stat(); err != nil || stat.ModTime().Before(j.perfMap.notBefore) {
		return nil, fmt.Errorf("%s is left over from an earlier process", j.perfMapName())
	}
	return symtab.ParsePerfMap(f)
}

package code

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/symtab"
)

// A listing is what a process's jitdump and perf map say about some addresses.
type listing struct {
	histories map[uint64]history
	found     bool // there is a dump or a map
	tried     []attempt
	err       error
}

// names takes sorted addresses.
func (j *jit) names(addresses []uint64) *listing {
	if kept := j.keptNames(); kept != nil {
		return kept
	}
	fresh := j.list(addresses)
	return cmp.Or(j.keptNames(), fresh) // The lists may have been closed while we read them.
}

func (j *jit) keptNames() *listing {
	j.mu.Lock()
	kept := j.kept
	j.mu.Unlock()
	if kept == nil {
		return nil
	}
	return kept()
}

// list reads the process's lists. The dump has times, so it comes before the map.
// What neither has may have been inherited.
func (j *jit) list(addresses []uint64) *listing {
	names := &listing{histories: map[uint64]history{}}
	j.mu.Lock()
	dump := j.dump
	j.mu.Unlock()
	if dump != nil {
		names.found = true
		names.err = dump.list(addresses, names.histories)
		names.tried = append(names.tried, attempt{dump.path, names.err})
	}
	names.addPerfMap(j, addresses)
	if j.parent != nil {
		names.inherit(j.parent.list(addresses), j.forkedAt)
	}
	return names
}

// addPerfMap keeps no error: most programs write no map, and a stray line costs little.
func (names *listing) addPerfMap(j *jit, addresses []uint64) {
	missing := slices.DeleteFunc(slices.Clone(addresses), func(address uint64) bool { return names.histories[address] != nil })
	if len(missing) == 0 {
		return
	}
	perfMap, err := j.readPerfMap()
	names.tried = append(names.tried, attempt{j.perfMapPath(), err})
	if perfMap == nil {
		return
	}
	names.found = true
	for _, address := range missing {
		answers, _ := perfMap.Resolver(address &^ (regionSize - 1)).Resolve([]uint32{uint32(address % regionSize)}) // it never fails
		if symbol := answers[0].Symbol; symbol.Name != "" {
			f := jitFunction(symbol, address)
			names.histories[address] = history{{dawn, &f}}
		}
	}
}

// inherit starts each history with what the parent had at the time of the fork.
func (names *listing) inherit(parent *listing, forkedAt int64) {
	names.found, names.err = names.found || parent.found, cmp.Or(names.err, parent.err)
	names.tried = append(names.tried, parent.tried...)
	for address, h := range parent.histories {
		if f, _ := h.at(forkedAt); f != nil {
			names.histories[address] = append(history{{dawn, f}}, names.histories[address]...)
		}
	}
}

// perfMapPath is the path as the process sees it.
func (j *jit) perfMapPath() string { return fmt.Sprintf("/tmp/perf-%d.map", j.place.pid) }

func (j *jit) readPerfMap() (*symtab.PerfMap, error) {
	path := j.perfMapPath()
	if j.tmp != nil {
		path = j.tmp.path + strings.TrimPrefix(path, "/tmp")
	}
	f, err := safefile.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.perfMapPath(), cmp.Or(errors.Unwrap(err), err))
	}
	defer f.Close()
	if stat, err := f.Stat(); err != nil || stat.ModTime().Before(j.place.notBefore) {
		return nil, fmt.Errorf("%s is left over from an earlier process", j.perfMapPath())
	}
	return symtab.ParsePerfMap(f)
}

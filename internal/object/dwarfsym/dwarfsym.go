// Package dwarfsym finds the functions, lines and inlined calls at addresses in
// DWARF 4 and 5. It parses only the compilation units that the addresses are in.
package dwarfsym

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/internal/parallel"
	"github.com/fxprof/fxprof/symtab"
)

// Has reports whether a file has DWARF.
func Has(f *elffile.File) bool { return f.Has(".debug_info") || f.Has(".zdebug_info") }

// Info is the DWARF of one file.
type Info struct {
	data  *dwarf.Data
	units []unit
}

type unit struct {
	entry  *dwarf.Entry
	ranges [][2]uint64
}

// Open reads the sections that names and lines need. Those about variables, which
// are often the largest, stay on disk.
func Open(f *elffile.File) (_ *Info, err error) {
	defer elffile.Recover(&err)
	names := []string{"info", "abbrev", "line", "ranges", "str", "addr", "line_str", "str_offsets", "rnglists"}
	sections := make([][]byte, len(names))
	err = parallel.For(len(names), func(i int) (err error) {
		name := ".debug_" + names[i]
		if !f.Has(name) {
			name = strings.Replace(name, ".", ".z", 1)
		}
		sections[i], err = f.Contents(name)
		return err
	})
	if err != nil {
		return nil, err
	}
	data, err := dwarf.New(sections[1], nil, nil, sections[0], sections[2], nil, sections[3], sections[4])
	if err != nil {
		return nil, err
	}
	for i := 5; i < len(names); i++ {
		if sections[i] != nil {
			data.AddSection(".debug_"+names[i], sections[i]) // it fails for none of these
		}
	}

	info := &Info{data: data}
	for r := data.Reader(); ; r.SkipChildren() {
		entry, err := r.Next()
		if entry == nil {
			return info, err
		}
		if entry.Tag == dwarf.TagCompileUnit || entry.Tag == dwarf.TagSkeletonUnit {
			ranges, _ := data.Ranges(entry) // a bad unit costs only its own addresses
			info.units = append(info.units, unit{entry, ranges})
		}
	}
}

// Locations returns the chain of locations, outermost first, at each of the sorted
// addresses. With an error, it has what it could find.
func (info *Info) Locations(addresses []uint64) ([][]symtab.Location, error) {
	// A function that is defined in a header is in many units. The first one counts.
	claimed := make([]bool, len(addresses))
	type job struct {
		unit    *dwarf.Entry
		indexes []int
	}
	var jobs []job
	for _, u := range info.units {
		var indexes []int
		for _, r := range u.ranges {
			for i, end := within(addresses, r); i < end; i++ {
				if !claimed[i] {
					claimed[i], indexes = true, append(indexes, i)
				}
			}
		}
		if indexes != nil {
			slices.Sort(indexes)
			jobs = append(jobs, job{u.entry, indexes})
		}
	}

	chains := make([][]symtab.Location, len(addresses))
	var origins sync.Map
	err := parallel.For(len(jobs), func(n int) (err error) {
		defer elffile.Recover(&err)
		u := &unitReader{data: info.data, unit: jobs[n].unit, origins: &origins}
		for _, i := range jobs[n].indexes {
			u.addresses = append(u.addresses, addresses[i])
		}
		if err := cmp.Or(u.readLines(), u.readScopes()); err != nil {
			return err
		}
		for k, i := range jobs[n].indexes {
			chains[i] = u.chain(k)
		}
		return nil
	})
	return chains, err
}

// within returns which of the sorted addresses lie in a range. Linkers move the
// ranges of discarded code to address 0 or 1, where they would cover other code.
func within(addresses []uint64, r [2]uint64) (first, end int) {
	if r[0] <= 1 {
		return 0, 0
	}
	first = sort.Search(len(addresses), func(i int) bool { return addresses[i] >= r[0] })
	for end = first; end < len(addresses) && addresses[end] < r[1]; {
		end++
	}
	return first, end
}

var errUnitCutShort = errors.New("a DWARF unit is cut short")

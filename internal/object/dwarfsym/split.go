package dwarfsym

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/fxprof/fxprof/internal/object/elffile"
)

// connectSkeletons lets each skeleton in a file find its split unit when it is needed.
func connectSkeletons(main *file, others Others) {
	main.skeletons = map[uint64]*unit{}
	dwp := sync.OnceValue(func() *dwarfPackage { return findPackage(main, others) })
	for _, u := range main.units {
		if !u.root.values[attrDwoName].present() {
			continue
		}
		main.skeletons[u.id] = u
		u.split = sync.OnceValues(func() (*unit, error) {
			if s, ok := dwp().sectionsOf(u.id); ok {
				return u.splitUnitIn(s)
			}
			return u.findObject(others)
		})
	}
}

// findPackage returns the .dwp file that has any of the split units of a file, or nil.
func findPackage(main *file, others Others) (found *dwarfPackage) {
	others.Package(func(f *elffile.File) error {
		p, err := readPackage(f)
		if err != nil {
			return cannotBeRead(err)
		}
		for id := range p.parts {
			if main.skeletons[id] != nil {
				found = p
				return nil
			}
		}
		return errors.New("is from another build: it has none of the binary's units")
	})
	return found
}

// findObject reads the split unit of a skeleton from its .dwo file.
func (u *unit) findObject(others Others) (split *unit, _ error) {
	name, err := u.textOf(&u.root, attrDwoName)
	if err != nil {
		return nil, err
	}
	found := others.Object(u.buildDir(), name, func(f *elffile.File) error {
		s, err := readSections(f, ".dwo")
		if err == nil {
			split, err = u.splitUnitIn(s)
		}
		return cannotBeRead(err)
	})
	if !found {
		return nil, fmt.Errorf("neither this build's %q nor a .dwp file with it was found", name)
	}
	return split, nil
}

// splitUnitIn returns the split unit of a skeleton, ready to be read.
func (u *unit) splitUnitIn(s sections) (*unit, error) {
	f, err := newFile(s)
	i := slices.IndexFunc(f.units, func(split *unit) bool { return split.id == u.id })
	if i < 0 {
		return nil, cmp.Or(err, fmt.Errorf("the split DWARF is from another build: it has no unit with the id %#x", u.id))
	}
	// A file can hold several units that refer to each other. Each has its own skeleton.
	for _, split := range f.units {
		if skeleton := u.file.skeletons[split.id]; skeleton != nil {
			split.inherit(skeleton)
		}
	}
	f.units[i].inherit(u)
	return f.units[i], nil
}

// inherit gives a split unit what only the linked binary knows.
func (u *unit) inherit(skeleton *unit) {
	u.addresses, u.baseOfRanges, u.lines = skeleton.addresses, skeleton.baseOfRanges, skeleton.lines
	if u.version < 5 {
		u.ranges = from(skeleton.file.ranges, skeleton.root.values[attrGNURangesBase].number)
		return
	}
	// Its tables start right after their headers.
	lengthSize := uint64(4)
	if u.offsetSize == 8 {
		lengthSize = 12
	}
	u.strOffsets = from(u.file.strOffsets, lengthSize+4)
	u.rnglistsBase = lengthSize + 8
}

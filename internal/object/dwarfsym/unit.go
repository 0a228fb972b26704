package dwarfsym

import (
	"bytes"
	"fmt"
	"math"
	"sync"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
)

// The kinds of unit in DWARF 5 whose headers have more fields: DW_UT_*.
const (
	unitType         = 2
	unitSkeleton     = 4
	unitSplitCompile = 5
	unitSplitType    = 6
)

// A unit is a compilation unit, or a partial unit that others refer to.
type unit struct {
	encoding
	file                    *file
	offset, firstEntry, end uint64 // in .debug_info
	abbrevOffset            uint64
	root                    entry
	id                      uint64 // joins a skeleton to its split unit

	// What indexes and offsets in the unit count from. A split unit has most of
	// these, and its lines, from its skeleton.
	addresses                  []byte // its part of .debug_addr
	strOffsets                 []byte // its part of .debug_str_offsets
	ranges                     []byte // its part of .debug_ranges
	rnglistsBase, baseOfRanges uint64

	lines   func() (*lineTable, error)
	lambdas func() map[uint64]declaration
	// split returns the unit with the entries of a skeleton. It is nil for other units.
	split func() (*unit, error)
}

// readHeader reports whether the unit only describes a type.
func (u *unit) readHeader(r *reader) (isType bool) {
	r.version = uint16(r.number(2))
	if r.version < 5 {
		u.abbrevOffset = r.offset()
		r.addressSize = r.U8()
	} else {
		kind := r.U8()
		r.addressSize = r.U8()
		u.abbrevOffset = r.offset()
		switch kind {
		case unitSkeleton, unitSplitCompile:
			u.id = r.number(8)
		case unitType, unitSplitType:
			return true
		}
	}
	if r.version < 2 || r.version > 5 || r.addressSize == 0 || r.addressSize > 8 {
		r.fail()
	}
	u.encoding, u.firstEntry = r.encoding, r.position()
	return false
}

// readRoot takes from the unit's first entry what is needed to read the others.
func (u *unit) readRoot() {
	values := &u.root.values
	if values[attrDwoID].present() {
		u.id = values[attrDwoID].number
	}
	u.addresses = from(u.file.addr, values[attrAddrBase].number)
	u.strOffsets = from(u.file.strOffsets, values[attrStrOffsetsBase].number)
	u.ranges = u.file.ranges
	u.rnglistsBase = values[attrRnglistsBase].number
	u.baseOfRanges, _ = u.address(values[attrLowPC])
	u.lines = sync.OnceValues(u.readLineTable)
	u.lambdas = sync.OnceValue(u.findLambdas)
}

// from returns a section from an offset on, or nil.
func from(section []byte, offset uint64) []byte { return bytescan.At(section, offset).Rest }

// entriesAt returns a reader of the unit from an offset in .debug_info on.
func (u *unit) entriesAt(offset uint64) reader { return u.readerAt(u.file.info[:u.end], offset) }

// item returns one of an array of numbers.
func (u *unit) item(array []byte, index uint64, size uint8) (n uint64, ok bool) {
	r := u.readerAt(array, min(index, math.MaxUint32)*uint64(size))
	n = r.number(size)
	return n, !r.Short
}

// address returns false for a value that is not an address.
func (u *unit) address(v value) (uint64, bool) {
	if v.form == formAddrx {
		address, ok := u.item(u.addresses, v.number, u.addressSize)
		return address + uint64(v.addend), ok
	}
	return v.number, v.form == formAddr
}

// text returns a string, or "" for a value that is not one. One that is stored in
// place is in section.
func (u *unit) text(v value, section []byte, limit int) (string, error) {
	offset, ok := v.number, true
	switch v.form {
	case formString:
	case formStrp:
		section = u.file.str
	case formLineStrp:
		section = u.file.lineStr
	case formStrx:
		section = u.file.str
		offset, ok = u.item(u.strOffsets, v.number, u.offsetSize)
	case formStrpSup:
		supplement, err := u.file.supplement()
		if err != nil {
			return "", err
		}
		section = supplement.str
	default:
		return "", nil
	}
	rest := from(section, offset)
	length := bytes.IndexByte(rest[:min(len(rest), limit+1)], 0)
	if !ok || length < 0 {
		return "", fmt.Errorf("the DWARF unit at offset %#x refers to a string that is missing, or longer than %d KiB", u.offset, limit>>10)
	}
	return string(rest[:length]), nil
}

// textOf returns a string attribute of one of the unit's entries.
func (u *unit) textOf(e *entry, a attribute) (string, error) {
	return u.text(e.values[a], u.file.info, maxName)
}

// buildDir returns the directory that the compiler ran in, or "" if that is unknown.
func (u *unit) buildDir() string {
	dir, _ := u.text(u.root.values[attrCompDir], u.file.info, maxPath)
	return dir
}

// A reference is the place of an entry.
type reference struct {
	unit   *unit
	offset uint64 // in the .debug_info of the unit's file
}

// follow returns the place that a value refers to.
func (u *unit) follow(v value) (reference, error) {
	f, offset := u.file, v.number
	switch v.form {
	case formRefUdata:
		offset += u.offset
	case formRefAddr:
	case formRefSup8:
		supplement, err := f.supplement()
		if err != nil {
			return reference{}, err
		}
		f = supplement
	default:
		return reference{}, errCorrupt(u.offset)
	}
	target := f.unitAround(offset)
	if target == nil {
		return reference{}, errCorrupt(u.offset)
	}
	return reference{target, offset}, nil
}

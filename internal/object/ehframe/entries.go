package ehframe

import (
	"iter"
	"math"
	"strings"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
)

// An entry is a CIE or an FDE, after its length.
type entry struct {
	offset, bodyOffset uint64 // in the section
	wide               bool   // it is in DWARF's 64-bit format
	body               bytescan.Scanner
}

func entries(section []byte) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for s := (bytescan.Scanner{Rest: section}); len(s.Rest) > 0; {
			e := entry{offset: uint64(len(section) - len(s.Rest))}
			length := uint64(s.U32())
			if length == math.MaxUint32 {
				length, e.wide = s.U64(), true
			}
			e.bodyOffset = uint64(len(section) - len(s.Rest))
			e.body.Rest = s.Bytes(length)
			// An empty entry should be the last, but BOLT leaves one in the middle.
			if len(e.body.Rest) > 0 && !yield(e) {
				return
			}
		}
	}
}

// readEHFrame reads a section in which an FDE starts with the distance back to its CIE, and a CIE with 0.
func readEHFrame(section []byte, address uint64) (functions []Function) {
	commons := map[uint64]*common{} // by offset
	for e := range entries(section) {
		if back := uint64(e.body.U32()); back == 0 {
			commons[e.offset] = readCommon(&e.body)
		} else if f, ok := readFunction(&e.body, commons[e.bodyOffset-back], address+e.bodyOffset+4); ok {
			functions = append(functions, f)
		}
	}
	return functions
}

// readDebugFrame reads a section in which an FDE starts with the offset of its
// CIE, which may come later, and a CIE with all ones.
func readDebugFrame(section []byte) (functions []Function) {
	readID := func(e *entry) (id uint64, isCommon bool) {
		if e.wide {
			id = e.body.U64()
			return id, id == math.MaxUint64
		}
		id = uint64(e.body.U32())
		return id, id == math.MaxUint32
	}
	commons := map[uint64]*common{} // by offset
	for e := range entries(section) {
		if _, isCommon := readID(&e); isCommon {
			commons[e.offset] = readCommon(&e.body)
		}
	}
	for e := range entries(section) {
		id, _ := readID(&e)
		if f, ok := readFunction(&e.body, commons[id], 0); ok {
			functions = append(functions, f)
		}
	}
	return functions
}

// readFunction reads an FDE from its first address on, which is stored at here.
func readFunction(s *bytescan.Scanner, c *common, here uint64) (Function, bool) {
	if c == nil {
		return Function{}, false
	}
	start := readAddress(s, c.encoding, here)
	end := start + readAddress(s, c.encoding&formatBits, 0)
	if c.augmented {
		s.Bytes(s.ULEB())
	}
	return Function{start, end, c, s.Rest}, !s.Short && start < end
}

// A common is what many functions share: a CIE.
type common struct {
	codeUnit      uint64
	dataUnit      int64
	returnAddress uint64 // the register that holds it
	encoding      uint8  // of addresses
	augmented     bool
	signal        bool
	program       []byte
}

// readCommon returns nil for a CIE that it cannot read.
func readCommon(s *bytescan.Scanner) *common {
	version, augmentation := s.U8(), s.Text()
	known := version == 1 || version == 3
	if version == 4 {
		addressSize, segmentSize := s.U8(), s.U8()
		known = addressSize == 8 && segmentSize == 0
	}
	c := &common{codeUnit: s.ULEB(), dataUnit: s.SLEB(), augmented: strings.HasPrefix(augmentation, "z")}
	if version == 1 {
		c.returnAddress = uint64(s.U8())
	} else {
		c.returnAddress = s.ULEB()
	}
	var data bytescan.Scanner
	if c.augmented {
		data.Rest = s.Bytes(s.ULEB())
	}
	for _, letter := range augmentation {
		switch letter {
		case 'R':
			c.encoding = data.U8()
		case 'P': // the routine that handles exceptions
			readAddress(&data, data.U8()&formatBits, 0)
		case 'L':
			data.U8()
		case 'S':
			c.signal = true
		case 'B', 'G': // arm64's second key for return addresses, and its tagged stacks
		default:
			known = known && c.augmented // Otherwise there is no telling how much data the letter has.
		}
	}
	c.program = s.Rest
	if s.Short || !known || c.returnAddress >= Registers {
		return nil
	}
	return c
}

// The parts of an address's encoding.
const formatBits, relativeToItself = 0x0f, 0x10

// readAddress reads an address that is stored at here.
func readAddress(s *bytescan.Scanner, encoding uint8, here uint64) (v uint64) {
	switch encoding &^ relativeToItself {
	case 0x0, 0x4, 0xc:
		v = s.U64()
	case 0x1:
		v = s.ULEB()
	case 0x2:
		v = uint64(s.U16())
	case 0x3:
		v = uint64(s.U32())
	case 0x9:
		v = uint64(s.SLEB())
	case 0xa:
		v = uint64(int16(s.U16()))
	case 0xb:
		v = uint64(int32(s.U32()))
	default:
		s.Short = true
	}
	if encoding&relativeToItself != 0 {
		v += here
	}
	return v
}

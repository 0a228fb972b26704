// Package ehframe reads .eh_frame, the table that says for each instruction
// where its function's caller can be found. It takes 64-bit little-endian files.
package ehframe

import (
	"cmp"
	"debug/elf"
	"slices"
	"sort"
	"strings"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
	"github.com/fxprof/fxprof/internal/object/elffile"
)

// A Table holds the functions of one .eh_frame. A nil Table has none.
type Table struct {
	functions []Function // by Start
}

// A Function is a run of code with one description: an FDE.
type Function struct {
	Start, End uint64

	common  *common
	program []byte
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

// FromFile returns the table of a file, or nil if it has none that we can read.
func FromFile(f *elffile.File) *Table {
	data, _ := f.Contents(".eh_frame")
	if data == nil || f.Class != elf.ELFCLASS64 || f.Data != elf.ELFDATA2LSB {
		return nil
	}
	return Parse(data, f.Section(".eh_frame").Addr)
}

// Parse indexes a section that is loaded at address. It skips what it cannot read.
func Parse(section []byte, address uint64) *Table {
	t := new(Table)
	commons := map[uint64]*common{} // by offset
	for s := (bytescan.Scanner{Rest: section}); len(s.Rest) > 0; {
		start := uint64(len(section) - len(s.Rest))
		length := uint64(s.U32())
		if length == 0xffff_ffff {
			length = s.U64()
		}
		bodyStart := uint64(len(section) - len(s.Rest))
		body := bytescan.Scanner{Rest: s.Bytes(length)}
		back := uint64(body.U32())
		if body.Short {
			continue // a terminator, which BOLT leaves in the middle
		}
		if back == 0 {
			commons[start] = parseCommon(&body)
		} else if c := commons[bodyStart-back]; c != nil {
			f := Function{Start: readAddress(&body, c.encoding, address+bodyStart+4), common: c}
			if f.End = f.Start + readAddress(&body, c.encoding&formatBits, 0); c.augmented {
				body.Bytes(body.ULEB())
			}
			if f.program = body.Rest; !body.Short && f.Start < f.End {
				t.functions = append(t.functions, f)
			}
		}
	}
	slices.SortStableFunc(t.functions, func(a, b Function) int { return cmp.Compare(a.Start, b.Start) })
	return t
}

func parseCommon(s *bytescan.Scanner) *common {
	version, augmentation := s.U8(), s.Text()
	c := &common{codeUnit: s.ULEB(), dataUnit: s.SLEB(), augmented: strings.HasPrefix(augmentation, "z")}
	if version == 1 {
		c.returnAddress = uint64(s.U8())
	} else {
		c.returnAddress = s.ULEB()
	}
	if c.augmented {
		data := bytescan.Scanner{Rest: s.Bytes(s.ULEB())}
		for _, letter := range augmentation[1:] {
			switch letter {
			case 'R':
				c.encoding = data.U8()
			case 'P': // the routine that handles exceptions
				readAddress(&data, data.U8()&formatBits, 0)
			case 'L':
				data.U8()
			case 'S':
				c.signal = true
			}
		}
	}
	if c.program = s.Rest; s.Short || version != 1 && version != 3 || !c.augmented && augmentation != "" || c.returnAddress >= Registers {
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

// Find returns the function at an address. If there is none, End is where the
// next one starts, or 0.
func (t *Table) Find(address uint64) (Function, bool) {
	if t == nil {
		return Function{}, false
	}
	i := sort.Search(len(t.functions), func(i int) bool { return t.functions[i].Start > address })
	if i > 0 && address < t.functions[i-1].End {
		return t.functions[i-1], true
	}
	if i < len(t.functions) {
		return Function{End: t.functions[i].Start}, false
	}
	return Function{}, false
}

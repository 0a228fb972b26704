package object

import (
	"bytes"
	"debug/elf"
	"encoding/binary"

	"github.com/fxprof/fxprof/internal/object/elffile"
)

// pltStubs names the stubs through which a file calls other libraries, as in
// "memcpy@plt". Linkers order them in different ways, so each is named by the
// slot that its code jumps through.
func pltStubs(f *elffile.File, imports []elffile.Symbol, known []function) (stubs []function) {
	slotOf := map[elf.Machine]func([]byte, uint64) uint64{elf.EM_X86_64: amd64Slot, elf.EM_AARCH64: arm64Slot}[f.Machine]
	if slotOf == nil {
		return nil
	}
	bySlot := map[uint64]*function{}
	for _, name := range elffile.StubSections {
		code, _ := f.Contents(name)
		if code == nil {
			continue
		}
		size := 16
		if f.Machine == elf.EM_X86_64 && bytes.HasPrefix(code, jump) && len(code) >= 8 && code[6] != push {
			size = 8 // only a jump
		}
		for at := 0; at+size <= len(code); at += size {
			start := f.Section(name).Addr + uint64(at)
			bySlot[slotOf(code[at:at+size], start)] = &function{start: start, size: uint64(size)}
		}
	}

	var byAddress map[uint64]function // for functions that are chosen at run time
	for _, fix := range f.Relocations() {
		stub := bySlot[fix.Address]
		switch {
		case stub == nil:
			continue
		case fix.Symbol > 0 && uint64(fix.Symbol) < uint64(len(imports)):
			stub.name = imports[fix.Symbol].Name
		case fix.Symbol == 0:
			if byAddress == nil {
				byAddress = bestByAddress(known)
			}
			stub.name = byAddress[fix.Addend].name
		}
		if stub.name != "" {
			stubs = append(stubs, function{name: stub.name + "@plt", start: stub.start, size: stub.size})
		}
	}
	return stubs
}

func bestByAddress(functions []function) map[uint64]function {
	best := map[uint64]function{}
	for _, f := range functions {
		if other, ok := best[f.start]; !ok || f.cost < other.cost {
			best[f.start] = f
		}
	}
	return best
}

var jump = []byte{0xff, 0x25} // jmp *offset(%rip)

const push = 0x68

// amd64Slot allows for an endbr64 and a prefix before the jump.
func amd64Slot(code []byte, start uint64) uint64 {
	rest := bytes.TrimPrefix(bytes.TrimPrefix(code, []byte{0xf3, 0x0f, 0x1e, 0xfa}), []byte{0xf2})
	if !bytes.HasPrefix(rest, jump) || len(rest) < 6 {
		return 0
	}
	return start + uint64(len(code)-len(rest)+6) + uint64(int32(binary.LittleEndian.Uint32(rest[2:])))
}

// arm64Slot reads "adrp x16, page; ldr x17, [x16, offset]".
func arm64Slot(code []byte, start uint64) uint64 {
	adrp, ldr := binary.LittleEndian.Uint32(code), binary.LittleEndian.Uint32(code[4:])
	if adrp&0x9f00_001f != 0x9000_0010 || ldr&0xffc0_03ff != 0xf940_0211 {
		return 0
	}
	pages := int64(int32(adrp<<8)>>13)<<2 | int64(adrp>>29&3)
	return start&^0xfff + uint64(pages<<12) + uint64(ldr>>10&0xfff)*8
}

package library

import (
	"debug/macho"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
)

const (
	machoLoadUUID   = 0x1b
	machoProtExec   = 4
	machoUUIDOffset = 8 // past the command's type and size
	machoUUIDSize   = 16
)

var machoArchs = map[macho.Cpu]string{
	macho.CpuAmd64: "x86_64",
	macho.Cpu386:   "x86",
	macho.CpuArm64: "arm64",
	macho.CpuArm:   "arm",
}

func readMachO(file io.ReaderAt) (image, error) {
	f, err := macho.NewFile(file)
	if err != nil {
		return image{}, err
	}
	return describeMachO(f, 0)
}

func readUniversalMachO(file io.ReaderAt) (image, error) {
	fat, err := macho.NewFatFile(file)
	if err != nil {
		return image{}, err
	}
	native := map[string]macho.Cpu{"amd64": macho.CpuAmd64, "arm64": macho.CpuArm64}[runtime.GOARCH]
	chosen := fat.Arches[0]
	for _, arch := range fat.Arches {
		if arch.Cpu == native {
			chosen = arch
			break
		}
	}
	return describeMachO(chosen.File, uint64(chosen.Offset))
}

// describeMachO describes f, which starts at offset in its file.
func describeMachO(f *macho.File, offset uint64) (image, error) {
	var img image
	text := f.Segment("__TEXT")
	if text == nil {
		return img, errors.New("the Mach-O file has no __TEXT segment")
	}
	img.BaseAVMA, img.Arch = text.Addr, machoArchs[f.Cpu]
	for _, load := range f.Loads {
		raw := load.Raw()
		if s, ok := load.(*macho.Segment); ok {
			img.segments = append(img.segments, segment{offset + s.Offset, s.Filesz, s.Addr, s.Memsz, s.Prot&machoProtExec != 0})
		} else if len(raw) >= machoUUIDOffset+machoUUIDSize && f.ByteOrder.Uint32(raw) == machoLoadUUID {
			uuid := raw[machoUUIDOffset:][:machoUUIDSize]
			img.DebugID, img.CodeID = debugIDFrom(uuid, false), CodeID{fmt.Sprintf("%X", uuid)}
		}
	}
	if code := f.Section("__text"); code != nil && img.CodeID == (CodeID{}) {
		img.DebugID = hashText(code.Open(), f.ByteOrder == binary.LittleEndian)
	}
	return img, nil
}

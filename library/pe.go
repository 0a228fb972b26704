package library

import (
	"debug/pe"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

var peArchs = map[uint16]string{
	pe.IMAGE_FILE_MACHINE_AMD64: "x86_64",
	pe.IMAGE_FILE_MACHINE_I386:  "x86",
	pe.IMAGE_FILE_MACHINE_ARM64: "arm64",
	pe.IMAGE_FILE_MACHINE_ARMNT: "arm",
}

// peDebugEntry is IMAGE_DEBUG_DIRECTORY.
type peDebugEntry struct {
	_, _, _               uint32
	Type, Size, _, Offset uint32
}

const (
	peDebugCodeView   = 2
	maxPEDebugEntries = 64
	codeViewHeader    = 24 // "RSDS", the GUID and the age; the PDB's path follows
	maxCodeView       = 1 << 16
)

func readPE(file io.ReaderAt) (image, error) {
	var img image
	f, err := pe.NewFile(file)
	if err != nil {
		return img, err
	}
	var imageSize uint32
	var debug pe.DataDirectory
	switch h := f.OptionalHeader.(type) {
	case *pe.OptionalHeader64:
		img.BaseAVMA, imageSize, debug = h.ImageBase, h.SizeOfImage, h.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_DEBUG]
	case *pe.OptionalHeader32:
		img.BaseAVMA, imageSize, debug = uint64(h.ImageBase), h.SizeOfImage, h.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_DEBUG]
	default:
		return img, errors.New("the PE file has no optional header")
	}
	img.Arch = peArchs[f.Machine]
	img.CodeID = CodeID{fmt.Sprintf("%08X%x", f.TimeDateStamp, imageSize)}
	for _, s := range f.Sections {
		img.segments = append(img.segments, segment{
			offset: uint64(s.Offset), fileSize: uint64(s.Size),
			address: img.BaseAVMA + uint64(s.VirtualAddress), memorySize: uint64(s.VirtualSize),
			executable: s.Characteristics&pe.IMAGE_SCN_MEM_EXECUTE != 0,
		})
	}

	if record := codeViewRecord(file, f, debug); record != nil {
		img.DebugID = debugIDFrom(record[4:20], true)
		img.DebugID.age = binary.LittleEndian.Uint32(record[20:])
		img.DebugPath, _, _ = strings.Cut(string(record[codeViewHeader:]), "\x00")
		img.DebugName = img.DebugPath[strings.LastIndexAny(img.DebugPath, `\/`)+1:]
	} else if text := f.Section(".text"); text != nil {
		img.DebugID = hashText(io.LimitReader(text.Open(), int64(text.VirtualSize)), true)
	}
	return img, nil
}

// codeViewRecord returns the record that names the file's PDB, or nil.
func codeViewRecord(file io.ReaderAt, f *pe.File, debug pe.DataDirectory) []byte {
	for _, s := range f.Sections {
		start := debug.VirtualAddress - s.VirtualAddress
		if debug.VirtualAddress < s.VirtualAddress || start >= s.Size {
			continue
		}
		entries := io.NewSectionReader(s, int64(start), int64(debug.Size))
		for range maxPEDebugEntries {
			var entry peDebugEntry
			if binary.Read(entries, binary.LittleEndian, &entry) != nil {
				break
			}
			if entry.Type != peDebugCodeView || entry.Size < codeViewHeader {
				continue
			}
			record := make([]byte, min(entry.Size, maxCodeView))
			if n, _ := file.ReadAt(record, int64(entry.Offset)); n == len(record) && string(record[:4]) == "RSDS" {
				return record
			}
		}
	}
	return nil
}

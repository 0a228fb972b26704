package elffile

import (
	"debug/elf"
	"fmt"
	"strings"
)

// A Symbol is an item of a symbol table.
type Symbol struct {
	Name        string
	Value, Size uint64
	Section     elf.SectionIndex
	Info        byte
	// IsOldVersion says that only programs that were linked long ago use this name.
	IsOldVersion bool
}

// SymbolTable returns the table of the type elf.SHT_SYMTAB or elf.SHT_DYNSYM, with the
// null symbol at its start, or nil if the file has none. Unlike debug/elf it does not
// copy each name, which is slow, and lets a corrupt table take any amount of memory.
func (f *File) SymbolTable(kind elf.SectionType) ([]Symbol, error) {
	table := f.SectionByType(kind)
	entries, err := f.ContentsOf(table)
	if len(entries) == 0 {
		return nil, err
	}
	errCorrupt := fmt.Errorf("the names in %s are corrupt", table.Name)
	if int(table.Link) >= len(f.Sections) {
		return nil, errCorrupt
	}
	stored, err := f.ContentsOf(f.Sections[table.Link])
	if err != nil {
		return nil, err
	}
	var versions []byte
	if kind == elf.SHT_DYNSYM {
		versions, _ = f.ContentsOf(f.SectionByType(elf.SHT_GNU_VERSYM)) // they only rank aliases
	}

	size := elf.Sym64Size
	if f.Class == elf.ELFCLASS32 {
		size = elf.Sym32Size
	}
	symbols, names := make([]Symbol, len(entries)/size), string(stored)
	nameBytesLeft := 16 * (len(names) + len(entries)) // symbols may share a name
	for i := range symbols {
		s, nameOffset := f.decodeSymbol(entries[i*size:])
		if uint64(nameOffset) >= uint64(len(names)) || nameBytesLeft < 0 {
			return nil, errCorrupt
		}
		s.Name, _, _ = strings.Cut(names[nameOffset:], "\x00")
		nameBytesLeft -= len(s.Name)
		s.IsOldVersion = 2*i+2 <= len(versions) && elf.VersionIndex(f.ByteOrder.Uint16(versions[2*i:])).IsHidden()
		symbols[i] = s
	}
	return symbols, nil
}

// decodeSymbol reads an Elf64_Sym or an Elf32_Sym.
func (f *File) decodeSymbol(b []byte) (s Symbol, nameOffset uint32) {
	order := f.ByteOrder
	if f.Class == elf.ELFCLASS32 {
		s = Symbol{Value: uint64(order.Uint32(b[4:])), Size: uint64(order.Uint32(b[8:])), Info: b[12], Section: elf.SectionIndex(order.Uint16(b[14:]))}
	} else {
		s = Symbol{Info: b[4], Section: elf.SectionIndex(order.Uint16(b[6:])), Value: order.Uint64(b[8:]), Size: order.Uint64(b[16:])}
	}
	return s, order.Uint32(b)
}

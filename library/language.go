package library

import (
	"bytes"
	"debug/elf"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/symtab"
)

// A Language is what an executable was written in. It is empty for C and for
// anything else that leaves no trace of its own.
type Language string

// The languages that [DetectLanguage] tells apart.
const (
	Go   Language = "go"
	Rust Language = "rust"
	CPP  Language = "cpp"
)

// LanguageLabel is the key of the process label that holds a [Language].
const LanguageLabel = "process_language"

const (
	maxSymbols = 4096
	maxScanned = 1 << 20 // bytes of one section
	maxName    = 1 << 10 // bytes of one symbol's name
)

// DetectLanguage returns the language of an ELF executable, stripped or not.
// Of several, Go wins over Rust and Rust over C++. It reads no DWARF, at most 4096
// symbols, and the first MiB of the read-only data. A file that is corrupt or not
// ELF has no language.
func DetectLanguage(file io.ReaderAt) Language {
	var corrupt error
	defer elffile.Recover(&corrupt)
	f, err := elffile.New(file)
	if err != nil {
		return ""
	}
	if f.IsGo() {
		return Go
	}
	if f.Has(".note.rustc") || f.Has(".rustc") || bytes.Contains(head(f.Section(".comment")), []byte("rustc version")) {
		return Rust
	}
	isCPP := false
	for _, name := range symbolNames(f) {
		if isRustSymbol(name) {
			return Rust
		}
		// C imports _ZGV names too: they are the vectorised functions of libm.
		isCPP = isCPP || strings.HasPrefix(name, "_Z") && !strings.HasPrefix(name, "_ZGV")
	}
	constants := head(f.Section(".rodata"))
	if rustSourcePath.Match(constants) {
		return Rust
	}
	needed, _ := f.ImportedLibraries()
	if isCPP || slices.ContainsFunc(needed, isCPPRuntime) || bytes.Contains(constants, []byte("N10__cxxabiv1")) {
		return CPP
	}
	return ""
}

// rustSourcePath is in the panic messages of Rust's standard library, as its own
// releases and as distributions build it.
var rustSourcePath = regexp.MustCompile(`/rustc(/[0-9a-f]{40}|-[0-9][^/\x00]{1,40})/library/`)

// legacyRustTail is the hash that ends a name in Rust's first mangling.
var legacyRustTail = regexp.MustCompile(`17h[0-9a-f]{16}E(\.llvm\.[0-9]+)?$`)

func isRustSymbol(name string) bool {
	if strings.HasPrefix(name, "_R") {
		return symtab.Demangle(name) != name // C has names such as _Reset
	}
	return strings.HasPrefix(name, "_ZN") && legacyRustTail.MatchString(name)
}

func isCPPRuntime(name string) bool {
	return strings.HasPrefix(name, "libstdc++.so") || strings.HasPrefix(name, "libc++.so")
}

// head returns the start of a section, which may be nil.
func head(s *elf.Section) []byte {
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil
	}
	data := make([]byte, min(s.Size, maxScanned))
	n, _ := io.ReadFull(s.Open(), data)
	return data[:n]
}

// symbolNames returns those of the first symbols, defined or not. It reads the
// tables itself, as debug/elf would read all of them.
func symbolNames(f *elffile.File) (names []string) {
	size := uint64(elf.Sym64Size)
	if f.Class == elf.ELFCLASS32 {
		size = elf.Sym32Size
	}
	name := make([]byte, maxName)
	for _, kind := range []elf.SectionType{elf.SHT_SYMTAB, elf.SHT_DYNSYM} {
		table := f.SectionByType(kind)
		if table == nil || int(table.Link) >= len(f.Sections) || f.Sections[table.Link].ReaderAt == nil {
			continue
		}
		entries := make([]byte, size*min(table.Size/size, uint64(maxSymbols-len(names))))
		if _, err := io.ReadFull(table.Open(), entries); err != nil {
			continue
		}
		for entry := range slices.Chunk(entries, int(size)) {
			n, _ := f.Sections[table.Link].ReadAt(name, int64(f.ByteOrder.Uint32(entry)))
			text, _, _ := bytes.Cut(name[:n], []byte{0})
			names = append(names, string(text))
		}
	}
	return names
}

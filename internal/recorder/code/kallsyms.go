package code

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/symtab"
)

const (
	kallsymsPath = "/proc/kallsyms"
	kernelNotes  = "/sys/kernel/notes"
)

// kernelLibraries returns the running kernel and its modules, with their symbols.
func kernelLibraries() ([]library.LibraryInfo, error) {
	f, err := os.Open(kallsymsPath)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	modules, err := symtab.ParseKallsyms(f)
	if err != nil {
		return nil, err
	}
	var libraries []library.LibraryInfo
	runs := map[string]int{}
	for i, m := range modules {
		info := unopened(m.Name, m.Name, nil)
		info.BaseAVMA, info.AVMARange = m.Start, library.Range{Start: m.Start, End: m.End}
		info.Arch, info.SymbolTable = strings.Replace(runtime.GOARCH, "amd64", "x86_64", 1), m.Table
		runs[m.Name]++
		switch {
		case runs[m.Name] > 1:
			// Each run of a scattered module counts from its own start, so each must be
			// a library of its own.
			info.Path += "#" + strconv.Itoa(runs[m.Name])
		case i == 0:
			release, _ := Uname()
			info.DebugPath = "/usr/lib/debug/boot/vmlinux-" + release
			info.DebugID, info.CodeID = idsFromNotes(kernelNotes)
		default:
			info.DebugID, info.CodeID = idsFromNotes("/sys/module/" + m.Name + "/notes/.note.gnu.build-id")
		}
		libraries = append(libraries, info)
	}
	return libraries, nil
}

func idsFromNotes(path string) (library.DebugID, library.CodeID) {
	notes, _ := os.ReadFile(path) // without them the ids are zero
	return library.IDsFromBuildID(elffile.BuildIDIn(notes, binary.NativeEndian))
}

// kernelAddressOf returns the address of a symbol of the running kernel. It is
// quick for those at the start of its code.
func kernelAddressOf(symbol string) (uint64, error) {
	f, err := os.Open(kallsymsPath)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	for lines := bufio.NewScanner(f); lines.Scan(); {
		if fields := strings.Fields(lines.Text()); len(fields) == 3 && fields[2] == symbol {
			return strconv.ParseUint(fields[0], 16, 64)
		}
	}
	return 0, fmt.Errorf("%s has no symbol %q", kallsymsPath, symbol)
}

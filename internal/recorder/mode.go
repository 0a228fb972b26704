package recorder

import (
	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/object/elffile"
)

// Unwind says how much of each stack is copied. What is copied is unwound by the
// binaries' tables, and the rest by frame pointers.
type Unwind int

// The ways to unwind.
const (
	UnwindAuto  Unwind = iota // UnwindFP for a pure Go executable, else UnwindDWARF
	UnwindFP                  // enough to find the caller of a leaf without a frame
	UnwindDWARF               // enough for code without frame pointers
)

// StackSize returns the bytes to copy for an executable, and whether that is few
// because it is pure Go.
func (u Unwind) StackSize(executable string) (size int, forPureGo bool) {
	const small, full = 512, 32 << 10
	if file, err := safefile.Open(executable); err == nil {
		defer file.Close()
		f, err := elffile.New(file)
		forPureGo = u == UnwindAuto && err == nil && isPureGo(f)
	}
	if forPureGo || u == UnwindFP {
		return small, forPureGo
	}
	return full, false
}

// isPureGo is false for a Go program with C code, linked in or loaded.
func isPureGo(f *elffile.File) bool {
	if !f.IsGo() || f.Has(".eh_frame") {
		return false
	}
	needed, _ := f.ImportedLibraries()
	return len(needed) == 0
}

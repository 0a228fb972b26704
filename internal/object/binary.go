package object

import (
	"cmp"
	"fmt"
	"io"
	"sync"

	"github.com/fxprof/fxprof/internal/object/boltbat"
	"github.com/fxprof/fxprof/internal/object/dwarfsym"
	"github.com/fxprof/fxprof/internal/object/ehframe"
	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/internal/object/gotab"
	"github.com/fxprof/fxprof/library"
)

// A Binary is one build of an ELF executable or library. Its methods may be called
// from several goroutines.
type Binary struct {
	path   string // as a profile knows it
	file   *file  // its own file, or its debug file if that is all there is
	finder *finder

	// Each of these does its work once.
	language                func() library.Language
	localDebugFile          func() *file
	bestDebugFile           func() *file // which may have been fetched from a server
	frames, debugFileFrames func() *ehframe.Table
	goTable                 func() *gotab.Table
	bolt                    func() boltbat.Table
	symbols                 func() symbols
	dwarf                   func() *dwarfsym.Info

	mu     sync.Mutex
	damage error
}

// New returns the Binary in a file that the caller has open, and will close.
// The path names it, and says where to look for its debug file.
func New(contents io.ReaderAt, path string, search Search) (*Binary, error) {
	return NewChecked(contents, library.LibraryInfo{Path: path}, search)
}

// NewChecked is [New] for a file that should have the ids of info. If it is another
// build, a copy of the right one or its debug file is looked for, as in [Find].
func NewChecked(contents io.ReaderAt, info library.LibraryInfo, search Search) (*Binary, error) {
	f := newFinder(search, info)
	own, err := f.try(info.Path, contents, f.isTheBinary)
	return f.binary(own, err)
}

// Find returns the Binary of a library in a profile. It fails if it finds neither
// that very build nor its debug file.
func Find(info library.LibraryInfo, search Search) (*Binary, error) {
	f := newFinder(search, info)
	own, err := f.atItsPath()
	return f.binary(own, err)
}

// binary makes do with a copy or with a debug file if own is nil. If there is none
// of those either, it returns whyNot.
func (f *finder) binary(own *file, whyNot error) (*Binary, error) {
	if own == nil {
		own = f.copyOfBinary()
	}
	b := &Binary{path: f.want.Path, file: own, finder: f}
	if own == nil {
		b.file = f.orFetched(f.debugFile(nil))
		if b.file == nil {
			return nil, cmp.Or(f.lastFetchFailure(), whyNot)
		}
	}
	f.want.CodeID = b.file.info.CodeID
	needsDebugFile := own != nil && !dwarfsym.Has(own.File)
	b.localDebugFile = sync.OnceValue(func() *file {
		if !needsDebugFile {
			return nil
		}
		return f.debugFile(own)
	})
	b.bestDebugFile = sync.OnceValue(func() *file {
		if !needsDebugFile {
			return nil
		}
		return f.orFetched(b.localDebugFile())
	})
	b.language = sync.OnceValue(func() library.Language { return library.DetectLanguage(b.file.File) })
	b.frames = sync.OnceValue(b.readFrames)
	b.debugFileFrames = sync.OnceValue(b.readDebugFileFrames)
	b.goTable = sync.OnceValue(b.readGoTable)
	b.bolt = sync.OnceValue(b.readBOLT)
	b.symbols = sync.OnceValue(b.readSymbols)
	b.dwarf = sync.OnceValue(b.readDWARF)
	return b, nil
}

// Close closes the files that the Binary opened itself.
func (b *Binary) Close() error { return b.finder.close() }

// Damage returns the first fault that was found in the binary's tables or in getting
// them, or nil. A fault costs only what that table would have told.
func (b *Binary) Damage() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.finder.lastFetchFailure(); err != nil {
		return err // it is the likely cause of any other
	}
	return b.damage
}

func (b *Binary) noteDamage(err error) {
	if err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.damage = cmp.Or(b.damage, fmt.Errorf("%s: %w", b.path, err))
	}
}

// ELF returns the binary's own file, or its debug file if only that was found.
func (b *Binary) ELF() *elffile.File { return b.file.File }

// DebugFile returns the separate debug file that is on this machine, or nil.
// It never waits for a server.
func (b *Binary) DebugFile() *elffile.File {
	if f := b.localDebugFile(); f != nil {
		return f.File
	}
	return nil
}

// Info describes the binary as it was linked.
func (b *Binary) Info() library.LibraryInfo { return b.file.info }

// Mapping describes the binary when the part of it at fileOffset is mapped at r.
func (b *Binary) Mapping(r library.Range, fileOffset uint64) (library.LibraryInfo, error) {
	return library.FromReaderAtMapping(b.file.File, b.path, r, fileOffset)
}

// Language returns what the binary was written in.
func (b *Binary) Language() library.Language { return b.language() }

// IsPureGo reports whether the binary is a Go program without C code, linked in or loaded.
func (b *Binary) IsPureGo() bool {
	if !b.file.IsGo() || b.file.Has(".eh_frame") {
		return false
	}
	var corrupt error
	defer elffile.Recover(&corrupt)
	needed, _ := b.file.ImportedLibraries()
	return len(needed) == 0
}

// GoTable returns the function table of a Go program, or nil.
func (b *Binary) GoTable() *gotab.Table { return b.goTable() }

func (b *Binary) readGoTable() *gotab.Table {
	if !b.file.IsGo() {
		return nil
	}
	table, err := gotab.Find(b.file.File)
	if err != nil && (dwarfsym.Has(b.file.File) || b.DebugFile() != nil) {
		b.noteDamage(fmt.Errorf("%w; its DWARF is used instead", err))
	} else if err != nil {
		b.noteDamage(fmt.Errorf("%w; for all its names, build it without -s and -w, or supply its debug file", err))
	}
	return table
}

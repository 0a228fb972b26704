package debuginfo

import (
	"debug/elf"
	"fmt"
	"io"

	"github.com/fxprof/fxprof/internal/safefile"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/symtab"
)

// Options say where to look. The zero Options work.
type Options struct {
	// File is the library's own file, for one that is in memory or has been
	// deleted. If nil, the library's Path is opened.
	File io.ReaderAt
}

// A Resolver names the addresses of one library. It is a [symtab.Resolver].
type Resolver struct {
	path    string
	binary  *elf.File
	base    uint64 // the address, as linked, that relative ones count from
	closers []io.Closer
	symbols *symtab.SymbolTable // once they have been read
}

// Open finds the library's file and checks that it is the right build.
// Symbols are read when they are first needed.
func Open(info library.LibraryInfo, options Options) (_ *Resolver, err error) {
	r := &Resolver{path: info.Path}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	file := options.File
	if file == nil {
		opened, err := safefile.Open(info.Path)
		if err != nil {
			return nil, err
		}
		file, r.closers = opened, append(r.closers, opened)
	}
	found, err := library.FromReaderAt(file, info.Path)
	if err != nil {
		return nil, err
	}
	if info.CodeID != (library.CodeID{}) && found.CodeID != info.CodeID || info.DebugID != (library.DebugID{}) && found.DebugID != info.DebugID {
		return nil, fmt.Errorf("%s is another build: its id is %v, not %v", info.Path, found.DebugID, info.DebugID)
	}
	if r.binary, err = elf.NewFile(file); err != nil {
		return nil, fmt.Errorf("%s: only ELF files have their symbols read: %w", info.Path, err)
	}
	r.base = found.BaseAVMA
	return r, nil
}

// Resolve returns what is known about each relative address.
func (r *Resolver) Resolve(rel []uint32) (_ []symtab.Resolution, err error) {
	if r.symbols == nil {
		if r.symbols, err = readSymbols(r.binary, r.base); err != nil {
			return nil, fmt.Errorf("%s: %w", r.path, err)
		}
	}
	resolutions := make([]symtab.Resolution, len(rel))
	for i, address := range rel {
		resolutions[i].Symbol, _ = r.symbols.Lookup(address)
	}
	return resolutions, nil
}

// Close closes the files that Open opened.
func (r *Resolver) Close() error {
	for _, c := range r.closers {
		c.Close()
	}
	r.closers = nil
	return nil
}

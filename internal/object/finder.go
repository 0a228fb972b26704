package object

import (
	"cmp"
	"fmt"
	"io"
	"sync"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/library"
)

// A Search says where to look for the files of a binary. The zero Search works.
type Search struct {
	// Root is put before the binary's path and the system's debug directory.
	Root string
	// SymbolDirs are searched for copies of the binary and for its debug files.
	SymbolDirs []string
	// Debuginfod allows fetching from the servers in DEBUGINFOD_URLS.
	Debuginfod bool
	// RelativePath lets [Find] open a path that counts from the working directory.
	// Leave it off for a path from a profile, which may have been made anywhere.
	RelativePath bool
	// Tried, if not nil, is told of each file that is looked for: with a nil error
	// if it is used, and otherwise with the reason why not. It is called from the
	// goroutine that first needs the file, and its calls never overlap.
	Tried func(path string, err error)
}

// A finder looks for the files of one binary, and keeps open those that are used.
type finder struct {
	Search
	want library.LibraryInfo

	mu           sync.Mutex
	opened       map[*file]io.Closer
	fetchFailure error
}

func newFinder(search Search, want library.LibraryInfo) *finder {
	return &finder{Search: search, want: want, opened: map[*file]io.Closer{}}
}

// A file is an ELF file that has been found.
type file struct {
	*elffile.File
	path string
	info library.LibraryInfo // of a binary or a debug file
}

// try opens a path, unless its contents are given, and keeps it if accept does.
// An error from accept is the rest of a sentence that starts with the path.
func (f *finder) try(path string, contents io.ReaderAt, accept func(*file) error) (found *file, err error) {
	defer func() { f.report(path, err) }()
	if contents == nil {
		opened, openErr := safefile.Open(path)
		if openErr != nil {
			return nil, openErr
		}
		defer func() { f.keepOrClose(found, opened) }()
		contents = opened
	}
	headers, err := elffile.New(contents)
	if err != nil {
		return nil, fmt.Errorf("%s: symbols are read only from whole ELF files: %w", path, err)
	}
	found = &file{File: headers, path: path}
	if err := accept(found); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return found, nil
}

// first returns the first of the paths that accept takes, or nil.
func (f *finder) first(paths []string, accept func(*file) error) *file {
	for _, path := range paths {
		if found, err := f.try(path, nil, accept); err == nil {
			return found
		}
	}
	return nil
}

func (f *finder) report(path string, err error) {
	if f.Tried != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.Tried(path, err)
	}
}

// keepOrClose closes what was opened, unless a file was found in it.
func (f *finder) keepOrClose(found *file, opened io.Closer) {
	if found == nil {
		opened.Close()
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.opened[found] = opened
}

// release closes a file that is no longer needed.
func (f *finder) release(found *file) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if opened := f.opened[found]; opened != nil {
		opened.Close()
		delete(f.opened, found)
	}
}

func (f *finder) close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.opened {
		err = cmp.Or(err, c.Close())
	}
	clear(f.opened)
	return err
}

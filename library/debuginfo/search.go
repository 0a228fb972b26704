package debuginfo

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/object/dwarfsym"
	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/library"
)

const systemDebugDir = "/usr/lib/debug"

// A search looks for the files of one library.
type search struct {
	Options
	info     library.LibraryInfo
	resolver *Resolver // which closes what is used
}

// try opens a path, unless the file is given, and keeps it if accept does.
func (s *search) try(path string, file io.ReaderAt, accept func(io.ReaderAt, library.LibraryInfo, *elffile.File) error) (f *elffile.File, err error) {
	if s.Tried != nil {
		defer func() { s.Tried(path, err) }()
	}
	if file == nil {
		opened, openErr := safefile.Open(path)
		if openErr != nil {
			return nil, openErr
		}
		defer func() {
			if err != nil {
				opened.Close()
			} else {
				s.resolver.closers = append(s.resolver.closers, opened)
			}
		}()
		file = opened
	}
	found, err := library.FromReaderAt(file, path)
	if err != nil {
		return nil, err
	}
	if f, err = elffile.New(file); err != nil {
		return nil, fmt.Errorf("%s: symbols are read only from ELF files: %w", path, err)
	}
	if want := s.info.CodeID; want != (library.CodeID{}) && !strings.EqualFold(found.CodeID.String(), want.String()) {
		return nil, fmt.Errorf("%s is another build: its build id is %q, not %q", path, found.CodeID, want)
	}
	if err := accept(file, found, f); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return f, nil
}

func (s *search) ownFile() (*elffile.File, error) {
	path := s.info.Path
	if s.File == nil {
		path = s.Root + path
	}
	return s.try(path, s.File, func(_ io.ReaderAt, found library.LibraryInfo, _ *elffile.File) error {
		if want := s.info.DebugID; want != (library.DebugID{}) && found.DebugID != want {
			return fmt.Errorf("is another build: its debug id is %v, not %v", found.DebugID, want)
		}
		s.info.CodeID = found.CodeID
		return nil
	})
}

// debugFile returns the first file with DWARF, or else the first with a symbol table.
func (s *search) debugFile(own *elffile.File) (best *elffile.File) {
	linkName, checksum := debugLink(own)
	hasID := s.info.CodeID != (library.CodeID{})
	for _, path := range s.candidates(linkName) {
		f, _ := s.try(path, nil, func(file io.ReaderAt, _ library.LibraryInfo, f *elffile.File) error {
			if !dwarfsym.Has(f) && (best != nil || !f.Has(".symtab")) {
				return errors.New("has nothing to add")
			}
			// A build id can be set by hand, so what the link names must have its checksum too.
			if filepath.Base(path) == linkName || !hasID {
				sum := crc32.NewIEEE()
				if _, err := io.Copy(sum, io.NewSectionReader(file, 0, math.MaxInt64)); err != nil || linkName == "" || sum.Sum32() != checksum {
					return errors.New("does not have the checksum that the library's .gnu_debuglink asks for")
				}
			}
			return nil
		})
		if f != nil && dwarfsym.Has(f) {
			return f
		}
		best = cmp.Or(best, f)
	}
	return best
}

func debugLink(own *elffile.File) (name string, checksum uint32) {
	if own == nil {
		return "", 0
	}
	data, _ := own.Contents(".gnu_debuglink")
	s := bytescan.Scanner{Rest: data}
	name = s.Text()
	if at := (len(name) + 4) &^ 3; name == filepath.Base(name) && at+4 <= len(data) {
		return name, own.ByteOrder.Uint32(data[at:])
	}
	return "", 0
}

func (s *search) candidates(linkName string) (paths []string) {
	add := func(parts ...string) {
		if path := filepath.Join(parts...); !slices.Contains(parts, "") && !slices.Contains(paths, path) && path != s.Root+s.info.Path {
			paths = append(paths, path)
		}
	}
	id, name, home := strings.ToLower(s.info.CodeID.String()), filepath.Base(s.info.Path), filepath.Dir(s.info.Path)
	byID := func(dir string) {
		if len(id) > 2 {
			add(dir, ".build-id", id[:2], id[2:]+".debug")
		}
	}
	for _, dir := range s.SymbolDirs {
		byID(dir)
		add(dir, linkName)
		add(dir, name+".debug")
		add(dir, name)
	}
	byID(s.Root + systemDebugDir)
	byID(systemDebugDir)
	add(s.Root+home, linkName)
	add(s.Root+home, ".debug", linkName)
	add(s.Root+systemDebugDir, home, linkName)
	if s.info.DebugPath != s.info.Path {
		add(s.info.DebugPath)
	}
	return paths
}

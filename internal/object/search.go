package object

import (
	"bytes"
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
	"github.com/fxprof/fxprof/internal/object/debuginfod"
	"github.com/fxprof/fxprof/internal/object/dwarfsym"
	"github.com/fxprof/fxprof/library"
)

const systemDebugDir = "/usr/lib/debug"

// places are the paths at which a file may be, in order and without repeats.
type places []string

// add joins the parts into a path, unless one of them is unknown.
func (p *places) add(parts ...string) {
	if path := filepath.Join(parts...); !slices.Contains(parts, "") && !slices.Contains(*p, path) {
		*p = append(*p, path)
	}
}

// with returns the places followed by more.
func (p places) with(more places) places {
	for _, path := range more {
		p.add(path)
	}
	return p
}

// addByID adds the place that GDB gives a hexadecimal build id under dir.
func (p *places) addByID(dir, id, suffix string) {
	if len(id) > 2 {
		p.add(dir, ".build-id", id[:2], id[2:]+suffix)
	}
}

func (f *finder) buildID() string { return strings.ToLower(f.want.CodeID.String()) }

// home returns the directory of the binary without the Root, or "" if its path must not be followed.
func (f *finder) home() string {
	if !f.mayFollow(f.want.Path) {
		return ""
	}
	return filepath.Dir(f.want.Path)
}

func (f *finder) mayFollow(path string) bool { return filepath.IsAbs(path) || f.RelativePath }

// inRoot returns where a path of the binary's machine is on this one.
func (f *finder) inRoot(path string) string {
	if path == "" {
		return ""
	}
	return f.Root + path
}

func (f *finder) atItsPath() (*file, error) {
	if !f.mayFollow(f.want.Path) {
		err := fmt.Errorf("%s is not an absolute path, so it is not opened", f.want.Path)
		f.report(f.want.Path, err)
		return nil, err
	}
	return f.try(f.Root+f.want.Path, nil, f.isTheBinary)
}

// isTheBinary accepts a file with all the ids that are known of the binary.
func (f *finder) isTheBinary(candidate *file) error {
	if err := f.hasTheBuildID(candidate); err != nil {
		return err
	}
	if want, got := f.want.DebugID, candidate.info.DebugID; want != (library.DebugID{}) && got != want {
		return fmt.Errorf("is another build: its debug id is %v, not %v", got, want)
	}
	return nil
}

// hasTheBuildID also fills in the info of the candidate.
func (f *finder) hasTheBuildID(candidate *file) (err error) {
	candidate.info, err = library.FromReaderAt(candidate.File, f.want.Path)
	if err != nil {
		return fmt.Errorf("is not a binary: %w", errors.Unwrap(err))
	}
	if want, got := f.buildID(), candidate.info.CodeID.String(); want != "" && got != want {
		return fmt.Errorf("is another build: its build id is %q, not %q", got, want)
	}
	return nil
}

// copyOfBinary looks for a binary that is not at its path, as when it was recorded elsewhere.
func (f *finder) copyOfBinary() *file {
	if f.want.DebugID == (library.DebugID{}) && f.buildID() == "" {
		return nil // any file could pass for it
	}
	accept := func(candidate *file) error {
		if candidate.Section(".text") != nil && !candidate.Has(".text") {
			return errors.New("has no code")
		}
		return f.isTheBinary(candidate)
	}
	var paths places
	for _, dir := range f.SymbolDirs {
		paths.addByID(dir, f.buildID(), "")
		paths.add(dir, filepath.Base(f.want.Path))
		paths.add(dir, filepath.Clean("/"+f.want.Path))
	}
	if found := f.first(paths, accept); found != nil {
		return found
	}
	return f.first(f.fetch(f.buildID(), debuginfod.Executable), accept)
}

// debugFile returns the first file with DWARF, or else the first with a symbol table.
// The binary's own file is nil if it was not found.
func (f *finder) debugFile(own *file) (best *file) {
	link := debugLinkOf(own)
	for _, path := range f.debugFilePlaces(link.name) {
		if own != nil && path == own.path {
			continue
		}
		found, _ := f.try(path, nil, func(candidate *file) error {
			if err := f.hasTheBuildID(candidate); err != nil {
				return err
			}
			if !dwarfsym.Has(candidate.File) && (best != nil || !candidate.Has(".symtab")) {
				return errors.New("has nothing to add")
			}
			return f.belongsTo(own, link, candidate)
		})
		if found != nil && dwarfsym.Has(found.File) {
			return found
		}
		best = cmp.Or(best, found)
	}
	return best
}

// belongsTo makes the checks that a debug file needs besides that of its build id.
func (f *finder) belongsTo(own *file, link debugLink, candidate *file) error {
	switch {
	case own != nil && haveSameCode(own, candidate):
		return nil // it is an unstripped copy
	case own == nil && f.want.DebugID != (library.DebugID{}):
		return f.isTheBinary(candidate)
	case f.buildID() != "" && filepath.Base(candidate.path) != link.name:
		return nil
	}
	// A build id can be set by hand, so what the link names must have its checksum too.
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, io.NewSectionReader(candidate, 0, math.MaxInt64))
	if err != nil || link.name == "" || sum.Sum32() != link.checksum {
		return errors.New("does not have the checksum that the library's .gnu_debuglink asks for")
	}
	return nil
}

func haveSameCode(a, b *file) bool {
	if !a.Has(".text") || !b.Has(".text") || a.Section(".text").Addr != b.Section(".text").Addr {
		return false
	}
	codeA, _ := a.Contents(".text")
	codeB, _ := b.Contents(".text")
	return len(codeA) > 0 && bytes.Equal(codeA, codeB)
}

// A debugLink is what the section .gnu_debuglink says of the debug file.
type debugLink struct {
	name     string
	checksum uint32
}

func debugLinkOf(own *file) debugLink {
	if own == nil {
		return debugLink{}
	}
	data, _ := own.Contents(".gnu_debuglink")
	s := bytescan.Scanner{Rest: data}
	name := s.Text()
	if at := (len(name) + 4) &^ 3; name == filepath.Base(name) && at+4 <= len(data) {
		return debugLink{name, own.ByteOrder.Uint32(data[at:])}
	}
	return debugLink{}
}

func (f *finder) debugFilePlaces(linkName string) (paths places) {
	name, home := filepath.Base(f.want.Path), f.home()
	for _, dir := range f.SymbolDirs {
		paths.addByID(dir, f.buildID(), ".debug")
		paths.addByID(dir+systemDebugDir, f.buildID(), ".debug") // an unpacked debug package
		paths.add(dir, linkName)
		paths.add(dir, name+".debug")
		paths.add(dir, name)
		paths.add(dir, filepath.Clean("/"+f.want.Path))
		paths.add(dir, filepath.Clean("/"+f.want.Path)+".debug")
	}
	paths.addByID(f.inRoot(systemDebugDir), f.buildID(), ".debug")
	paths.addByID(systemDebugDir, f.buildID(), ".debug")
	paths.add(f.inRoot(home), linkName)
	paths.add(f.inRoot(home), ".debug", linkName)
	paths.add(f.inRoot(systemDebugDir), home, linkName)
	if f.want.DebugPath != f.want.Path && f.mayFollow(f.want.DebugPath) {
		paths.add(f.want.DebugPath)
	}
	return paths
}

// debugDirs returns the directories that may have a .build-id in them.
func (f *finder) debugDirs() []string {
	return slices.Concat(f.SymbolDirs, []string{f.inRoot(systemDebugDir), systemDebugDir})
}

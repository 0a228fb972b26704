package viewer

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// roots are the directories from which source may be read whatever names it.
type roots struct {
	chosen []chosenRoot
	goDirs func() goDirs
}

// A chosenRoot is one of Options.SourceDirs.
type chosenRoot struct {
	dir string
	// builtAt is what the profile's paths have in the place of dir.
	builtAt string
}

// A place is where a source file lies on this machine.
type place struct {
	path string
	// neverChanges is true for the standard library and the module cache, where a file's time is that of its download.
	neverChanges bool
}

func newRoots(dirs []string, files map[string]*sourceFile) (*roots, error) {
	r := &roots{goDirs: sync.OnceValue(findGoDirs)}
	for _, given := range dirs {
		dir, err := filepath.Abs(given)
		if err == nil {
			_, err = os.ReadDir(dir)
		}
		if err != nil {
			return nil, fmt.Errorf("the source directory: %w", err)
		}
		r.chosen = append(r.chosen, chosenRoot{dir, r.guessBuildDir(dir, files)})
	}
	return r, nil
}

// guessBuildDir returns the start of the profile's paths under which the most of its
// lines are found in dir. One answer for all files keeps a library's util.h from
// being taken for the program's.
func (r *roots) guessBuildDir(dir string, files map[string]*sourceFile) (best string) {
	lines := map[string]int{}
	for name, file := range files {
		if _, isGos := r.locateInstalledGo(name); isGos {
			continue
		}
		for start, rest := range splits(name) {
			if _, ok := within(dir, filepath.Join(dir, rest)); ok {
				lines[start] += len(file.functions)
			}
		}
	}
	for start, n := range lines {
		if cmp.Or(cmp.Compare(n, lines[best]), cmp.Compare(len(best), len(start)), cmp.Compare(best, start)) > 0 {
			best = start
		}
	}
	return best
}

// splits yields each way to cut a path after a slash, and the whole of a relative one.
func splits(name string) iter.Seq2[string, string] {
	const maxPath = 4096
	return func(yield func(start, rest string) bool) {
		for i := 0; i < len(name) && len(name) <= maxPath; i++ {
			isCut := i == 0 && !path.IsAbs(name) || i > 0 && name[i-1] == '/'
			if isCut && !yield(name[:i], name[i:]) {
				return
			}
		}
	}
}

func (r *roots) locate(name string) (place, bool) {
	if found, ok := r.locateInstalledGo(name); ok {
		return found, true
	}
	for _, root := range r.chosen {
		if found, ok := within(root.dir, name); ok {
			return place{path: found}, true
		}
	}
	for _, root := range r.chosen {
		rest, ok := strings.CutPrefix(name, root.builtAt)
		if !ok || path.IsAbs(rest) {
			continue
		}
		if found, ok := within(root.dir, filepath.Join(root.dir, rest)); ok {
			return place{path: found}, true
		}
	}
	if !isPartOfGoPackage(name) {
		return place{}, false
	}
	return r.goDirs().locateWork(name)
}

func (r *roots) locateInstalledGo(name string) (place, bool) {
	if !isPartOfGoPackage(name) {
		return place{}, false
	}
	return r.goDirs().locateInstalled(name)
}

// within returns the real path of a regular file, if no link leads it out of dir.
func within(dir, file string) (string, bool) {
	if !filepath.IsAbs(dir) || !filepath.IsAbs(file) {
		return "", false
	}
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return "", false
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return "", false
	}
	rel, err := filepath.Rel(dir, file)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	stat, err := os.Stat(file)
	return file, err == nil && stat.Mode().IsRegular()
}

var sourceExtensions = strings.Fields(`.go .s .asm .c .h .cc .cp .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tcc .tpp .inl .inc .def
	.rs .zig .swift .d .m .mm .cu .cuh .f .f90 .f95 .for .pas .adb .ads .nim .cr .hs .ml .vala .odin .pyx .y .yy .l .ll`)

// looksLikeSource keeps a binary from naming a key or a password file as its source.
// The headers of C++ have no extension.
func looksLikeSource(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return slices.Contains(sourceExtensions, extension) || extension == "" && strings.Contains(name, "/include/")
}

package recorder

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/perf/procfs"
	"github.com/fxprof/fxprof/library"
)

const vdsoName = "[vdso]"

// binaries finds the files that processes have mapped.
type binaries struct {
	options *Options
	byID    map[fileID]*binary
	dirs    []*directory
}

// A fileID is how the kernel names a mapped file.
type fileID struct {
	path, buildID string
	inode         uint64
	generation    uint32
}

func (bs *binaries) find(m *perfevent.Mmap, name string) *binary {
	id := fileID{name, string(m.BuildID), m.Inode, m.Generation}
	past := bs.options.Past
	if past != nil && id.buildID == "" {
		id.buildID = string(past.BuildIDs[m.Path])
	}
	if name == vdsoName && m.End <= math.MaxUint32 {
		id = fileID{path: name, inode: 32} // a 32-bit process has another vdso than ours
	}
	b := bs.byID[id]
	if b == nil || past == nil && name != vdsoName && (b.file == nil || !b.unchanged()) {
		if found := bs.open(m, id); b == nil || b.file != nil || found.file != nil {
			b, bs.byID[id] = found, found
		}
	}
	b.mapped = true
	return b
}

// sweep forgets what has not been mapped since the last sweep. Processes and
// segments keep what they use.
func (bs *binaries) sweep() {
	maps.DeleteFunc(bs.byID, func(_ fileID, b *binary) (unused bool) {
		unused, b.mapped = !b.mapped, false
		return unused
	})
	bs.dirs = nil
}

// open tries each way to the file, and takes only the very one that was mapped.
func (bs *binaries) open(m *perfevent.Mmap, id fileID) *binary {
	name := path.Base(id.path)
	b := &binary{info: library.LibraryInfo{Name: name, DebugName: name, Path: id.path, DebugPath: id.path}, starts: map[filePart]uint64{}}
	b.info.DebugID, b.info.CodeID = library.IDsFromBuildID([]byte(id.buildID))
	if id.path == vdsoName {
		image := bytes.NewReader(bs.options.VDSO)
		if info, err := library.FromReaderAt(image, vdsoName); err == nil && id.inode == 0 && (id.buildID == "" || info.CodeID == b.info.CodeID) {
			b.use(image, info)
			return b
		}
		b.err = errors.New("we have no copy of this vdso")
	}
	root := procfs.Path(m.PID, "root")
	for _, candidate := range bs.candidates(m, id) {
		err := bs.try(b, candidate, m, id)
		if err == nil {
			if candidate == root+id.path {
				b.root = bs.hold(root)
			}
			break
		}
		b.err = cmp.Or(b.err, err)
	}
	return b
}

func (bs *binaries) candidates(m *perfevent.Mmap, id fileID) (paths []string) {
	name, inCache := path.Base(id.path), "vdso"
	if id.path != vdsoName {
		paths, inCache = append(paths, id.path), "elf"
	}
	switch {
	case bs.options.Past == nil && id.path != vdsoName:
		return append(paths,
			procfs.Path(m.PID, "root")+id.path, // in another mount namespace
			procfs.Path(m.PID, "exe"),          // deleted
			procfs.Path(m.PID, fmt.Sprintf("map_files/%x-%x", m.Start, m.End)))
	case len(id.buildID) > 1:
		for _, dir := range bs.options.SymbolDirs {
			paths = append(paths, filepath.Join(dir, name))
		}
		if home, err := os.UserHomeDir(); err == nil { // perf record keeps copies
			paths = append(paths, filepath.Join(home, ".debug", ".build-id", fmt.Sprintf("%x/%x", id.buildID[:1], id.buildID[1:]), inCache))
		}
	}
	return paths
}

func (bs *binaries) try(b *binary, path string, m *perfevent.Mmap, id fileID) error {
	file, err := safefile.Open(path)
	if err != nil {
		return err
	}
	var info library.LibraryInfo
	opened, err := file.Stat()
	if err == nil && id.buildID == "" && !bs.isInode(file, opened, m) {
		err = errReplaced
	}
	if err == nil {
		info, err = library.FromReaderAt(file, id.path)
	}
	if err == nil && id.buildID != "" && info.CodeID != b.info.CodeID {
		err = errReplaced
	}
	if err == nil {
		_, err = library.FromReaderAtMapping(file, id.path, library.Range{End: m.End - m.Start}, m.Offset)
	}
	switch {
	case err != nil:
		file.Close()
		return err
	case isScarce(file):
		file.Close()
		b.use(closedFile{path, opened}, info)
	default:
		b.use(file, info)
	}
	b.opened = opened
	return nil
}

// isInode compares only the low bits, as an overlay file system puts its own above
// them. An inode number is soon used again, and a file can be written over, so it
// must also be of the same generation, and older than the mapping.
func (bs *binaries) isInode(file *os.File, stat fs.FileInfo, m *perfevent.Mmap) bool {
	changedAfter := func(t time.Time) bool { return stat.ModTime().After(t) && stat.ModTime().Before(time.Now()) }
	if generation, known := generationOf(file); uint32(inodeOf(stat)) != uint32(m.Inode) || known && m.Generation != 0 && generation != m.Generation {
		return false
	}
	past := bs.options.Past
	if past == nil {
		return !changedAfter(bs.options.Profile.Start.Add(time.Duration(m.Time - bs.options.Epoch)))
	} else if changedAfter(past.Written) {
		return false
	}
	// A recording may have been copied since. Its clock is near ours, but drifts, so this is only a doubt.
	if m.Time > 0 && changedAfter(bootTime().Add(time.Duration(m.Time)+time.Second)) {
		bs.options.Warn(Warning{Kind: DoubtfulNames, Text: fmt.Sprintf("the names in %s may be wrong: it seems newer than the recording, which has no build id for it; record with --buildid-mmap", m.Path)})
	}
	return true
}

// A directory is one of a process's, which outlasts the process.
type directory struct {
	path string // valid while file is open
	file *os.File
	stat fs.FileInfo
}

// hold returns nil if it cannot open the directory.
func (bs *binaries) hold(dir string) *directory {
	stat, err := os.Stat(dir + "/.")
	if err != nil {
		return nil
	}
	for _, held := range bs.dirs {
		if os.SameFile(stat, held.stat) {
			return held
		}
	}
	file, err := os.Open(dir + "/.")
	if err != nil {
		return nil
	} else if isScarce(file) {
		file.Close()
		return nil
	}
	held := &directory{fmt.Sprint("/proc/self/fd/", file.Fd()), file, stat}
	bs.dirs = append(bs.dirs, held)
	return held
}

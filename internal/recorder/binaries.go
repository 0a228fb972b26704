package recorder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"time"

	"github.com/fxprof/fxprof/internal/perfevent"
	"github.com/fxprof/fxprof/internal/procfs"
	"github.com/fxprof/fxprof/internal/safefile"
	"github.com/fxprof/fxprof/library"
)

// A binary is the file behind some mappings. It is opened when it is first
// mapped and kept open, since it may be deleted before the recording ends.
type binary struct {
	file   io.ReaderAt // nil if it could not be had
	err    error       // why not
	opened fs.FileInfo // how the file was then; nil for the vdso
	// layouts has, for each part of the file that was mapped, the library with its
	// base counted from the start of the mapping.
	layouts map[filePart]library.LibraryInfo
	module  uint32 // in Builder.modules, once it has been mapped
	root    string // of its file system, if that is not ours
}

type filePart struct{ offset, size uint64 }

// unchanged is false once the file has been written over.
func (b *binary) unchanged() bool {
	file, ok := b.file.(*os.File)
	if !ok {
		return true
	}
	now, err := file.Stat()
	return err == nil && now.ModTime().Equal(b.opened.ModTime()) && now.Size() == b.opened.Size()
}

// A fileID is how the kernel names a mapped file.
type fileID struct {
	path, buildID string
	inode         uint64
}

type binaries struct {
	options  Options
	byID     map[fileID]*binary
	byHandle map[library.Handle]*binary
	files    []*os.File
	dirs     map[string]fs.FileInfo // from hold
}

func newBinaries(options Options) binaries {
	return binaries{options: options, byID: map[fileID]*binary{}, byHandle: map[library.Handle]*binary{}, dirs: map[string]fs.FileInfo{}}
}

type mappedLibrary struct {
	library.LibraryInfo
	binary        *binary
	relativeStart uint32
}

const vdsoName = "[vdso]"

// describe returns the library of a mapping of a file, unless it is too large to be one.
func (bs *binaries) describe(m *perfevent.Mmap, name string) (mappedLibrary, bool) {
	b := bs.find(m, name)
	part := filePart{m.Offset, m.End - m.Start}
	info, ok := b.layouts[part]
	if !ok {
		info = b.layout(name, m.BuildID, part)
		b.layouts[part] = info
	}
	start := -info.BaseAVMA
	return mappedLibrary{info, b, uint32(start)}, start <= math.MaxInt32 && part.size <= math.MaxInt32-start
}

// layout describes the library as if the part were mapped at address 0.
func (b *binary) layout(name string, buildID []byte, part filePart) library.LibraryInfo {
	if b.file != nil {
		info, err := library.FromReaderAtMapping(b.file, name, library.Range{End: part.size}, part.offset)
		if err == nil {
			return info
		}
		b.file, b.err = nil, err
	}
	// Without its headers, the best that we can show is offsets in the file.
	info := library.LibraryInfo{BaseAVMA: -part.offset, Name: path.Base(name), DebugName: path.Base(name), Path: name, DebugPath: name}
	info.DebugID, info.CodeID = library.IDsFromBuildID(buildID)
	return info
}

func (bs *binaries) find(m *perfevent.Mmap, name string) *binary {
	id := fileID{name, string(m.BuildID), m.Inode}
	if name == vdsoName && m.End <= math.MaxUint32 {
		id.buildID = "32-bit" // such a process has another vdso than ours
	}
	b := bs.byID[id]
	if b != nil && (b.file != nil && b.unchanged() || name == vdsoName) {
		return b
	}
	retry := b != nil && b.file == nil
	found := &binary{layouts: map[filePart]library.LibraryInfo{}}
	if found.err = bs.open(found, m, id); found.err != nil && retry {
		return b
	}
	bs.byID[id] = found
	return found
}

var errReplaced = errors.New("the file was replaced after it was mapped")

// open tries each way to the file, and takes only the very one that was mapped.
func (bs *binaries) open(b *binary, m *perfevent.Mmap, id fileID) error {
	if id == (fileID{path: vdsoName}) && bs.options.VDSO != nil {
		b.file = bytes.NewReader(bs.options.VDSO)
		return nil
	} else if id.path == vdsoName {
		return errors.New("we have no copy of this vdso")
	}
	var first error
	root := procfs.Path(m.PID, "root")
	for _, candidate := range []string{
		id.path,
		root + id.path,            // in another mount namespace
		procfs.Path(m.PID, "exe"), // deleted
		procfs.Path(m.PID, fmt.Sprintf("map_files/%x-%x", m.Start, m.End)),
	} {
		file, err := safefile.Open(candidate)
		if err == nil {
			var opened fs.FileInfo
			if opened, err = file.Stat(); err == nil && bs.wasMapped(m, file, opened) {
				b.file, b.opened, bs.files = file, opened, append(bs.files, file)
				if candidate == root+id.path {
					b.root = bs.hold(root)
				}
				return nil
			}
			file.Close()
			err = errReplaced
		}
		if first == nil {
			first = err
		}
	}
	return first
}

// hold returns a path to a directory of a process that outlasts the process.
func (bs *binaries) hold(dir string) string {
	file, err := os.Open(dir + "/.")
	if err != nil {
		return ""
	}
	stat, _ := file.Stat()
	for path, held := range bs.dirs {
		if os.SameFile(stat, held) {
			file.Close()
			return path
		}
	}
	path := fmt.Sprint("/proc/self/fd/", file.Fd())
	bs.files, bs.dirs[path] = append(bs.files, file), stat
	return path
}

func (bs *binaries) close() {
	for _, file := range bs.files {
		file.Close()
	}
}

func (bs *binaries) wasMapped(m *perfevent.Mmap, file *os.File, stat fs.FileInfo) bool {
	if len(m.BuildID) > 0 {
		info, err := library.FromReaderAt(file, "")
		_, want := library.IDsFromBuildID(m.BuildID)
		return err == nil && info.CodeID == want
	}
	// Only the low bits, as an overlay file system puts its own above them. An inode
	// number is soon used again, so the file must also be older than the mapping.
	mapped := bs.options.Profile.Start.Add(time.Duration(m.Time - bs.options.Epoch))
	return uint32(inodeOf(stat)) == uint32(m.Inode) && !(stat.ModTime().After(mapped) && stat.ModTime().Before(time.Now()))
}

// register notes where a library's symbols are. Any file of the same identity will do.
func (bs *binaries) register(lib library.Handle, b *binary) {
	if bs.byHandle[lib] == nil || b.file != nil {
		bs.byHandle[lib] = b
	}
}

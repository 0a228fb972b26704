package recorder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/library"
)

// A binary is the file behind some mappings. It is opened when it is first mapped
// and kept open, since it may be deleted before the recording ends. The garbage
// collector closes it, as a Snapshot may still be reading when the Builder lets go.
type binary struct {
	// Snapshots read these, so they never change.
	info   library.LibraryInfo // without addresses
	file   io.ReaderAt         // nil if it could not be had
	err    error               // why not
	opened fs.FileInfo         // how the file was then; nil for the vdso
	root   *directory          // of its file system, if that is not ours

	starts   map[filePart]uint64 // from relativeStart
	language func() library.Language
	module   *module
	mapped   bool // since the last sweep
}

type filePart struct{ offset, size uint64 }

func (b *binary) use(file io.ReaderAt, info library.LibraryInfo) {
	b.file, b.info, b.err = file, withoutAddresses(info), nil
	b.language = sync.OnceValue(func() library.Language { return library.DetectLanguage(file) })
}

// relativeStart returns the relative address of a part of the file that is mapped.
func (b *binary) relativeStart(offset, size uint64) uint64 {
	if b.file == nil {
		return offset // without its headers, the best that we can show
	}
	part := filePart{offset, size}
	start, ok := b.starts[part]
	if !ok {
		start = 1<<64 - 1 // if it is no segment of the file, it is not the library's code
		if info, err := library.FromReaderAtMapping(b.file, "", library.Range{End: size}, offset); err == nil {
			start = -info.BaseAVMA
		}
		b.starts[part] = start
	}
	return start
}

var errReplaced = errors.New("the file was replaced after it was mapped")

// unchanged is false once the file has been written over.
func (b *binary) unchanged() bool {
	file, ok := b.file.(interface{ Stat() (fs.FileInfo, error) })
	if !ok {
		return true
	}
	now, err := file.Stat()
	return err == nil && sameVersion(now, b.opened)
}

func sameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

// A closedFile is opened for each read. It stands in for an open one when there
// are no file descriptors to spare.
type closedFile struct {
	path   string
	opened fs.FileInfo
}

func (f closedFile) Stat() (fs.FileInfo, error) { return os.Stat(f.path) }

func (f closedFile) ReadAt(p []byte, offset int64) (int, error) {
	file, err := safefile.Open(f.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if now, err := file.Stat(); err != nil || !sameVersion(now, f.opened) {
		return 0, errReplaced
	}
	return file.ReadAt(p, offset)
}

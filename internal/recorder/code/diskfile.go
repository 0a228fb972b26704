package code

import (
	"errors"
	"io/fs"
	"os"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
)

var errReplaced = errors.New("the file was replaced after it was mapped")

// A diskFile is one version of a file. It stays open if there are file descriptors
// to spare, and is otherwise opened for each read. A nil diskFile never changes.
type diskFile struct {
	path   string
	file   *os.File // nil if it is opened for each read
	opened fs.FileInfo
}

func openDiskFile(path string) (*diskFile, error) {
	file, err := safefile.Open(path)
	if err != nil {
		return nil, err
	}
	opened, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	return &diskFile{path, file, opened}, nil
}

// spareDescriptor closes the file if descriptors are running out.
func (d *diskFile) spareDescriptor() {
	if isScarce(d.file) {
		d.file.Close()
		d.file = nil
	}
}

func (d *diskFile) ReadAt(p []byte, offset int64) (int, error) {
	if d.file != nil {
		return d.file.ReadAt(p, offset)
	}
	again, err := openDiskFile(d.path)
	if err != nil {
		return 0, err
	}
	defer again.close()
	if !sameVersion(again.opened, d.opened) {
		return 0, errReplaced
	}
	return again.ReadAt(p, offset)
}

func (d *diskFile) stat() (fs.FileInfo, error) {
	if d.file != nil {
		return d.file.Stat()
	}
	return os.Stat(d.path)
}

// unchanged is false once the file has been written over.
func (d *diskFile) unchanged() bool {
	if d == nil {
		return true
	}
	now, err := d.stat()
	return err == nil && sameVersion(now, d.opened)
}

// deleted reports whether our descriptor may be all that keeps the file on its disk.
func (d *diskFile) deleted() bool {
	if d == nil || d.file == nil {
		return false
	}
	now, err := d.stat()
	return err != nil || linksOf(now) == 0
}

func (d *diskFile) close() {
	if d != nil && d.file != nil {
		d.file.Close()
	}
}

func sameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

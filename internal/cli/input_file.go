package cli

import (
	"fmt"
	"os"
	"sync/atomic"
)

// inputName returns how messages refer to an input.
func inputName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// An inputFile counts the bytes that are read of it.
type inputFile struct {
	file *os.File
	name string
	size int64 // 0 if it is not known
	done atomic.Int64
}

// openInput opens a file, or standard input for "-".
func openInput(path string) (*inputFile, error) {
	f := &inputFile{file: os.Stdin, name: inputName(path)}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		f.file = file
	}
	if stat, err := f.Stat(); err == nil && stat.Mode().IsRegular() {
		f.size = stat.Size()
	}
	return f, nil
}

func (f *inputFile) Read(b []byte) (int, error) { return f.count(f.file.Read(b)) }

func (f *inputFile) ReadAt(b []byte, offset int64) (int, error) {
	return f.count(f.file.ReadAt(b, offset))
}

func (f *inputFile) Seek(offset int64, whence int) (int64, error) { return f.file.Seek(offset, whence) }

func (f *inputFile) Stat() (os.FileInfo, error) { return f.file.Stat() }

func (f *inputFile) Close() error {
	if f.file == os.Stdin {
		return nil
	}
	return f.file.Close()
}

func (f *inputFile) count(n int, err error) (int, error) {
	f.done.Add(int64(n))
	return n, err
}

// progress may be called from any goroutine.
func (f *inputFile) progress() string {
	if f.size > 0 {
		return fmt.Sprintf("reading %s: %d%%", f.name, min(100*f.done.Load()/f.size, 100))
	}
	return fmt.Sprintf("reading %s: %d MB", f.name, f.done.Load()/1e6)
}

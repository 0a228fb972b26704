package safefile

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const maxSymlinks = 40

// Replace gives path the content that write produces, whole or not at all: on
// any error an earlier file stays as it was. It follows symbolic links and keeps
// an earlier file's permissions. A device or a pipe is written directly.
func Replace(path string, write func(io.Writer) error) error {
	out, err := create(path)
	if err != nil {
		return pathError(path, err)
	}
	err = write(out.file)
	if err == nil && out.target != "" {
		// Without this a full disk may show only later, or a crash leave an empty file.
		err = out.file.Sync()
	}
	if err == nil && out.unnamed {
		err = giveName(out.file, out.temporary)
	}
	if closeErr := out.file.Close(); err == nil {
		err = closeErr
	}
	if out.target != "" {
		if err == nil {
			err = os.Rename(out.temporary, out.target)
		}
		if err != nil {
			os.Remove(out.temporary)
		}
	}
	return pathError(path, err)
}

// CheckWritable returns the error with which Replace would fail at once.
// It leaves nothing behind.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // opening and closing it would end its reader
	}
	out, err := create(path)
	if err != nil {
		return pathError(path, err)
	}
	out.file.Close()
	if out.target != "" {
		os.Remove(out.temporary)
	}
	return nil
}

type output struct {
	file *os.File
	// The file is renamed from temporary to target. Both are empty if it is written in place.
	temporary, target string
	unnamed           bool // it has yet to get the temporary name
}

func create(path string) (output, error) {
	if path == "" {
		return output{}, errors.New("the file name is empty")
	}
	earlier, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return output{}, err
	}
	if earlier != nil {
		// Renaming would also replace a file that its owner has made read-only.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil || !earlier.Mode().IsRegular() {
			return output{file: file}, err
		}
		file.Close()
	}
	out := output{target: followLinks(path)}
	dir, _ := filepath.Split(out.target)
	out.temporary = dir + ".fxprof-" + rand.Text()[:12] + ".tmp"
	out.file, err = createUnnamed(dir)
	out.unnamed = err == nil
	if !out.unnamed {
		out.file, err = os.OpenFile(out.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err == nil && earlier != nil {
		_ = out.file.Chmod(earlier.Mode().Perm()) // not every file system has permissions
	}
	return out, err
}

// followLinks differs from filepath.EvalSymlinks in that the end need not exist.
// It joins paths without cleaning them, as ".." after a link is not lexical.
func followLinks(path string) string {
	for range maxSymlinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(next) {
			next = dir + next
		}
		path = next
	}
	return path
}

// pathError names the path that the user gave, not the temporary file.
func pathError(path string, err error) error {
	switch e := err.(type) {
	case nil:
		return nil
	case *fs.PathError:
		err = e.Err
	case *os.LinkError:
		err = e.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}

// Package safefile opens input without hanging and replaces output without
// losing what was there.
package safefile

import (
	"errors"
	"io/fs"
	"os"
)

// Open opens a regular file for reading. It refuses anything else, since
// opening a named pipe blocks and a device may never end.
func Open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	return os.Open(path)
}

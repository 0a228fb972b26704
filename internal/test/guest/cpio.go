package guest

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
)

// The kernel takes its first file system as a cpio archive in the "newc" format.
// A header is the magic and 13 numbers of 8 hexadecimal digits.
const (
	cpioMagic      = "070701"
	cpioHeaderSize = len(cpioMagic) + 13*8
	cpioTrailer    = "TRAILER!!!"

	fileSizeField, nameSizeField = 6, 11

	modeDir, modeProgram, modeSymlink = 0o040755, 0o100755, 0o120777
)

func padding(size int) int { return -size & 3 }

// An archive is a cpio archive that is being written.
type archive struct {
	bytes.Buffer
	dirs map[string]bool
}

// add writes an entry, after the directories above it.
func (a *archive) add(name string, mode int, content []byte) {
	name = strings.TrimPrefix(name, "/")
	if dir := path.Dir(name); dir != "." && !a.dirs[dir] {
		a.dirs[dir] = true
		a.add(dir, modeDir, nil)
	}
	const modeField, linksField = 1, 4
	a.WriteString(cpioMagic)
	for _, field := range [13]int{modeField: mode, linksField: 1, fileSizeField: len(content), nameSizeField: len(name) + 1} {
		fmt.Fprintf(a, "%08x", field)
	}
	for _, part := range [][]byte{[]byte(name + "\x00"), content} {
		a.Write(part)
		a.Write(make([]byte, padding(a.Len())))
	}
}

// extract returns the files of an archive that have the given base names.
func extract(r io.Reader, names []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for len(files) < len(names) {
		name, content, err := readEntry(r)
		if err != nil {
			return nil, fmt.Errorf("looking for %v: %w", names, err)
		}
		if name := path.Base(name); slices.Contains(names, name) {
			files[name] = content
		}
	}
	return files, nil
}

func readEntry(r io.Reader) (name string, content []byte, err error) {
	header := make([]byte, cpioHeaderSize)
	if _, err := io.ReadFull(r, header); err != nil {
		return "", nil, err
	}
	field := func(i int) int {
		v, _ := strconv.ParseUint(string(header[len(cpioMagic)+8*i:][:8]), 16, 31)
		return int(v)
	}
	nameSize, size := field(nameSizeField), field(fileSizeField)
	contentStart := nameSize + padding(cpioHeaderSize+nameSize)
	rest := make([]byte, contentStart+size+padding(size))
	_, err = io.ReadFull(r, rest)
	return strings.TrimSuffix(string(rest[:nameSize]), "\x00"), rest[contentStart:][:size], err
}

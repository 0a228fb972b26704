//go:build !linux

package recorder

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/fxprof/fxprof/library"
)

// Away from Linux, nothing on this machine can be what a recording refers to,
// unless its build id says so.

func inodeOf(fs.FileInfo) uint64 { return 1<<64 - 1 }
func isScarce(*os.File) bool     { return false }
func kernelRelease() string      { return "" }
func kernelMachine() string      { return "" }
func ownVDSO() []byte            { return nil }

func generationOf(*os.File) (uint32, bool) { return 0, false }
func bootTime() time.Time                  { return time.Now() }
func kernelCodeID() library.CodeID         { return library.CodeID{} }

func kernelLibraries() ([]library.LibraryInfo, error) { return nil, errors.ErrUnsupported }

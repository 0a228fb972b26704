//go:build !linux

package recorder

import "io/fs"

// inodeOf matches no record: those come from Linux.
func inodeOf(fs.FileInfo) uint64 { return 0 }

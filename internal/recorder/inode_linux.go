package recorder

import (
	"io/fs"
	"syscall"
)

func inodeOf(stat fs.FileInfo) uint64 { return stat.Sys().(*syscall.Stat_t).Ino }

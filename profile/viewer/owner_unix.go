//go:build unix

package viewer

import (
	"io/fs"
	"os"
	"strconv"
	"syscall"
)

// belongsToUser counts the system's files too, and under sudo those of who called it.
func belongsToUser(file fs.FileInfo) bool {
	owner := int(file.Sys().(*syscall.Stat_t).Uid)
	return owner == 0 || owner == os.Getuid() || strconv.Itoa(owner) == os.Getenv("SUDO_UID")
}

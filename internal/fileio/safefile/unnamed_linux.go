package safefile

import (
	"os"
	"strconv"
	"syscall"
	"unsafe"
)

// The core packages may not import x/sys, which has these.
const (
	openUnnamed = 0x400000 | syscall.O_DIRECTORY // O_TMPFILE
	followLink  = 0x400                          // AT_SYMLINK_FOLLOW
	workingDir  = -100                           // AT_FDCWD
)

// createUnnamed returns a file that leaves nothing behind if we are killed while we write it.
func createUnnamed(dir string) (*os.File, error) {
	if _, err := os.Stat("/proc/self/fd"); err != nil { // giveName needs it
		return nil, err
	}
	return os.OpenFile(dir+".", os.O_WRONLY|openUnnamed, 0o666)
}

func giveName(file *os.File, path string) error {
	to, err := syscall.BytePtrFromString(path)
	if err != nil {
		return err
	}
	from, dir := []byte("/proc/self/fd/"+strconv.Itoa(int(file.Fd()))+"\x00"), workingDir
	// unsafe only passes the two paths to the kernel.
	_, _, errno := syscall.Syscall6(syscall.SYS_LINKAT, uintptr(dir), uintptr(unsafe.Pointer(&from[0])), uintptr(dir), uintptr(unsafe.Pointer(to)), followLink, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

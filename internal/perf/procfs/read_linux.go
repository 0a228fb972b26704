package procfs

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// readBriefly reads the start of a file that never blocks. Its system calls are raw,
// so that a reading ten times a second does not keep the Go runtime's monitor awake.
func readBriefly(path string, buffer []byte) []byte {
	name, err := unix.BytePtrFromString(path)
	if err != nil {
		return nil
	}
	workingDir := unix.AT_FDCWD
	fd, _, errno := unix.RawSyscall(unix.SYS_OPENAT, uintptr(workingDir), uintptr(unsafe.Pointer(name)), unix.O_RDONLY|unix.O_CLOEXEC)
	if errno != 0 {
		return nil
	}
	defer unix.RawSyscall(unix.SYS_CLOSE, fd, 0, 0)
	n, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)))
	if errno != 0 {
		return nil
	}
	return buffer[:n]
}

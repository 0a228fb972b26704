package procfs

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// KernelRelease returns what `uname -r` prints, or "".
func KernelRelease() string {
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	return strings.TrimSpace(string(release))
}

// CPUModel returns the name of the first CPU, or "".
func CPUModel() string {
	f, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return ""
	}
	defer f.Close()
	first := make([]byte, 1024) // the whole file is slow to make on a large machine
	n, _ := f.Read(first)
	_, rest, _ := strings.Cut(string(first[:n]), "model name\t: ")
	model, _, _ := strings.Cut(rest, "\n")
	return model
}

// KernelAtLeast compares the running kernel's version. It is true if that is unknown.
func KernelAtLeast(major, minor int) bool {
	var a, b int
	_, err := fmt.Sscanf(KernelRelease(), "%d.%d", &a, &b)
	return err != nil || a > major || a == major && b >= minor
}

// SeesAllProcesses reports whether we are in the host's pid namespace.
func SeesAllProcesses() bool {
	const initial = "pid:[4026531836]" // PROC_PID_INIT_INO
	link, err := os.Readlink("/proc/self/ns/pid")
	return err != nil || link == initial
}

// ThreadNamespaces identifies those that a child of the calling thread would be in.
func ThreadNamespaces() (links []string) {
	for _, kind := range []string{"cgroup", "ipc", "mnt", "net", "pid_for_children", "time_for_children", "uts"} {
		link, _ := os.Readlink("/proc/thread-self/ns/" + kind)
		links = append(links, link)
	}
	return links
}

// MonotonicOffset returns how far a process's time namespace puts the monotonic clock ahead of the host's.
func MonotonicOffset(pid int) time.Duration { return monotonicOffset(SharedPath(pid, "")) }

// OwnMonotonicOffset works also where /proc is that of another pid namespace.
func OwnMonotonicOffset() time.Duration { return monotonicOffset("/proc/self/") }

func monotonicOffset(dir string) time.Duration {
	// The file is about the namespace of the children, which need not be the same.
	own, _ := os.Readlink(dir + "ns/time")
	children, _ := os.Readlink(dir + "ns/time_for_children")
	if own != children {
		return 0
	}
	text, _ := os.ReadFile(dir + "timens_offsets")
	for line := range strings.Lines(string(text)) {
		var seconds, nanoseconds time.Duration
		if _, err := fmt.Sscanf(line, "monotonic %d %d", &seconds, &nanoseconds); err == nil {
			return seconds*time.Second + nanoseconds
		}
	}
	return 0
}

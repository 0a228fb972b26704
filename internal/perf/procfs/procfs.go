// Package procfs reads what Linux's /proc says about a running process.
package procfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// Path returns the path of one of a process's files.
func Path(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// ProcessOf returns the process that a process or thread id belongs to.
func ProcessOf(id int) (int, error) {
	status, err := os.ReadFile(Path(id, "status"))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("there is no process %d", id)
	} else if err != nil {
		return 0, err
	}
	if ids := statusField(string(status), "Tgid"); len(ids) == 1 {
		return strconv.Atoi(ids[0])
	}
	return 0, fmt.Errorf("%s has no Tgid", Path(id, "status"))
}

// InnerPID returns the pid that a process sees as its own, which differs in a container.
func InnerPID(pid int) int {
	status, _ := os.ReadFile(Path(pid, "status"))
	if ids := statusField(string(status), "NStgid"); len(ids) > 0 {
		if inner, err := strconv.Atoi(ids[len(ids)-1]); err == nil {
			return inner
		}
	}
	return pid
}

func statusField(status, name string) []string {
	_, rest, _ := strings.Cut(status, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

// Threads returns the ids of a process's threads, or none if it has ended.
func Threads(pid int) []int { return numberedEntries(Path(pid, "task")) }

// ThreadName returns the name of a thread, or "" if it has ended.
func ThreadName(pid, tid int) string {
	name, _ := os.ReadFile(Path(pid, "task/"+strconv.Itoa(tid)+"/comm"))
	return strings.TrimSuffix(string(name), "\n")
}

// CommandLine returns the arguments of a process, or none if it has ended.
func CommandLine(pid int) []string {
	text, _ := os.ReadFile(Path(pid, "cmdline"))
	return strings.FieldsFunc(string(text), func(c rune) bool { return c == 0 })
}

// A Mapping is an executable part of an address space.
type Mapping struct {
	Start, End, Offset, Inode uint64
	Path                      string // empty if it is anonymous
}

// Mappings returns the executable mappings of a process.
func Mappings(pid int) ([]Mapping, error) {
	// A main thread that has ended has no mappings, though the process lives on.
	for _, tid := range Threads(pid) {
		text, err := os.ReadFile(Path(pid, "task/"+strconv.Itoa(tid)+"/maps"))
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("%w: run as the user of process %d, or with CAP_SYS_PTRACE", err, pid)
		}
		if err == nil && len(text) > 0 {
			return parseMappings(string(text))
		}
	}
	return nil, nil
}

func parseMappings(text string) (mappings []Mapping, err error) {
	for line := range strings.Lines(text) {
		// The path may hold spaces, and is padded on its left.
		fields := append(strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6), "")
		var m Mapping
		var permissions, device string
		if _, err := fmt.Sscanf(line, "%x-%x %s %x %s %d", &m.Start, &m.End, &permissions, &m.Offset, &device, &m.Inode); err != nil || len(fields) < 6 {
			return nil, fmt.Errorf("%.200q is not a line of /proc/PID/maps", line)
		}
		m.Path = strings.TrimLeft(fields[5], " ")
		if strings.Contains(permissions, "x") {
			mappings = append(mappings, m)
		}
	}
	return mappings, nil
}

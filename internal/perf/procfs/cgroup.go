package procfs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// cgroupRoots are where systems mount the hierarchy that perf_event goes by: its
// own under cgroup v1, and otherwise that of v2.
var cgroupRoots = []string{"/sys/fs/cgroup/perf_event", "/sys/fs/cgroup", "/sys/fs/cgroup/unified"}

// FindCgroup returns the directory of a cgroup. It takes that directory, or the
// path that /proc/PID/cgroup gives.
func FindCgroup(path string) (string, error) {
	candidates := []string{path}
	for _, root := range cgroupRoots {
		candidates = append(candidates, filepath.Join(root, path))
	}
	for _, dir := range candidates {
		if _, err := os.Stat(filepath.Join(dir, "cgroup.procs")); err == nil && path != "" {
			return filepath.EvalSymlinks(dir)
		}
	}
	return "", fmt.Errorf("there is no cgroup %q: give a directory under /sys/fs/cgroup, or the path that /proc/PID/cgroup shows", path)
}

// CgroupProcesses returns the processes in a cgroup and in those beneath it.
func CgroupProcesses(dir string) (pids []int) {
	filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "cgroup.procs" {
			return nil // a cgroup may go away meanwhile
		}
		text, _ := os.ReadFile(path)
		for field := range strings.FieldsSeq(string(text)) {
			// A process of another pid namespace is listed as 0.
			if pid, _ := strconv.Atoi(field); pid > 0 {
				pids = append(pids, pid)
			}
		}
		return nil
	})
	return pids
}

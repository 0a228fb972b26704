package perfevent

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// findTracefs returns where the kernel describes its tracepoints.
func findTracefs() (string, error) {
	reason := errors.New("tracepoints need tracefs, which is not mounted: run `mount -t tracefs nodev /sys/kernel/tracing` as root")
	for _, root := range []string{"/sys/kernel/tracing", "/sys/kernel/debug/tracing"} {
		_, err := os.Stat(root + "/events")
		if err == nil {
			return root, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			reason = errors.New("tracepoints need the right to read tracefs, which is usually root's alone")
		}
	}
	return "", reason
}

var (
	tracepointName = regexp.MustCompile(`^([\w-]+):([\w-]+)$`)
	idLine         = regexp.MustCompile(`(?m)^ID: (\d+)$`)
	pidField       = regexp.MustCompile(`field:pid_t pid;\s+offset:(\d+);\s+size:4;`)
)

// tracepointFormat returns the kernel's description of a tracepoint such as sched:sched_waking.
func tracepointFormat(name string) (string, error) {
	parts := tracepointName.FindStringSubmatch(name)
	if parts == nil {
		return "", unknownEvent(name, noSuchName, offer())
	}
	root, err := findTracefs()
	if err != nil {
		return "", unknownEvent(name, err.Error(), offer())
	}
	group := path.Join(root, "events", parts[1])
	format, err := os.ReadFile(path.Join(group, parts[2], "format"))
	switch {
	case err == nil:
		return string(format), nil
	case errors.Is(err, fs.ErrPermission):
		return "", unknownEvent(name, err.Error(), offer())
	case len(subdirectories(group)) > 0:
		return "", unknownEvent(name, noSuchName, parts[1]+" has "+abridged(subdirectories(group))+"; "+root+"/available_events lists all tracepoints")
	}
	return "", unknownEvent(name, noSuchName, offer())
}

func tracepointID(name string) (uint64, error) {
	format, err := tracepointFormat(name)
	if err != nil {
		return 0, err
	}
	return numberIn(format, idLine)
}

// wakingTracepoint returns the id of sched_waking, and where its data has the thread that is woken.
func wakingTracepoint() (id, wokenAt uint64, err error) {
	root, err := findTracefs()
	if err != nil {
		return 0, 0, err
	}
	format, err := os.ReadFile(root + "/events/sched/sched_waking/format")
	id, idErr := numberIn(string(format), idLine)
	wokenAt, fieldErr := numberIn(string(format), pidField)
	return id, wokenAt, cmp.Or(err, idErr, fieldErr)
}

func numberIn(format string, pattern *regexp.Regexp) (uint64, error) {
	match := pattern.FindStringSubmatch(format)
	if match == nil {
		return 0, errors.New("tracefs describes the tracepoint in a way that we do not know")
	}
	return strconv.ParseUint(match[1], 10, 64)
}

func subdirectories(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

func abridged(names []string) string {
	const most = 40
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:most], ", ") + " and " + strconv.Itoa(len(names)-most) + " more"
}

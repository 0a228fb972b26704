package perfevent

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/fxprof/fxprof/internal/perf/procfs"
)

// The highest values of kernel.perf_event_paranoid at which any user may sample something.
const (
	userLevel   = 2 // their own processes
	kernelLevel = 1 // the kernel too
	cpuLevel    = 0 // whatever runs on a CPU
)

// A kernel is what decides the advice when an event is refused.
type kernel struct {
	paranoid    int
	hasParanoid bool
	hasPerfmon  bool // CAP_PERFMON exists
}

func thisKernel() kernel {
	paranoid, ok := sysctl("perf_event_paranoid")
	return kernel{paranoid, ok, procfs.KernelAtLeast(5, 8)}
}

// capability returns the one that overrides the sysctl. The levels above 2 are an
// addition of Debian's and Ubuntu's, which CAP_PERFMON does not override.
func (k kernel) capability() string {
	if k.hasPerfmon && k.paranoid <= userLevel {
		return "CAP_PERFMON"
	}
	return "CAP_SYS_ADMIN"
}

// needs says how to get what a level allows.
func (k kernel) needs(level int) string {
	switch {
	case !k.hasParanoid:
		return "that needs " + k.capability() + ", and a seccomp profile that allows perf_event_open"
	case k.paranoid <= level:
		return fmt.Sprintf("kernel.perf_event_paranoid is %d, which allows it, so a seccomp filter or a security module forbids it; a container needs %s", k.paranoid, k.capability())
	}
	return fmt.Sprintf("kernel.perf_event_paranoid is %d: set that sysctl to %d or less, or run with %s", k.paranoid, level, k.capability())
}

func isRefusal(err error) bool { return errors.Is(err, unix.EACCES) || errors.Is(err, unix.EPERM) }

// explain adds to an error of perf_event_open what would mend it.
func (k kernel) explain(err error) error {
	switch {
	case err == unix.EPERM && k.paranoid > userLevel: // the sysctl alone gives EACCES
		return fmt.Errorf("perf_event is refused (%w) by a seccomp filter or a security module; besides, %s", err, k.needs(userLevel))
	case isRefusal(err):
		return fmt.Errorf("perf_event is refused (%w): %s", err, k.needs(userLevel))
	case err == unix.ENODEV:
		return fmt.Errorf("perf_event is not available (%w): a sandbox such as gVisor has none, whatever the permissions; use a runtime with a real Linux kernel, such as runc", err)
	case err == unix.ENOSYS || err == unix.ENOENT:
		return fmt.Errorf("perf_event is not available (%w): it needs a kernel with CONFIG_PERF_EVENTS, no emulator in between and, in a container, a seccomp profile that allows perf_event_open", err)
	case err == unix.EMFILE:
		return fmt.Errorf("perf_event needs at least two files for each thread on each CPU (%w): raise `ulimit -n`", err)
	}
	return fmt.Errorf("perf_event_open: %w", err)
}

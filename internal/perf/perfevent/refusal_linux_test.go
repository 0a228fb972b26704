package perfevent

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

func TestTheAdviceSuitsTheKernel(t *testing.T) {
	at := func(paranoid int) kernel { return kernel{paranoid: paranoid, hasParanoid: true, hasPerfmon: true} }
	for name, c := range map[string]struct {
		kernel  kernel
		err     error
		has     []string
		without string
	}{
		"Debian":                {at(3), unix.EACCES, []string{"is 3: set that sysctl to 2", "CAP_SYS_ADMIN"}, "CAP_PERFMON"},
		"Ubuntu":                {at(4), unix.EACCES, []string{"is 4: set that sysctl to 2", "CAP_SYS_ADMIN"}, "CAP_PERFMON"},
		"Docker":                {at(2), unix.EPERM, []string{"seccomp", "CAP_PERFMON"}, "set that sysctl"},
		"Docker on Ubuntu":      {at(4), unix.EPERM, []string{"seccomp", "set that sysctl to 2", "CAP_SYS_ADMIN"}, "CAP_PERFMON"},
		"Docker on Linux 5.4":   {kernel{paranoid: 2, hasParanoid: true}, unix.EPERM, []string{"seccomp", "CAP_SYS_ADMIN"}, "CAP_PERFMON"},
		"gVisor":                {kernel{}, unix.ENODEV, []string{"gVisor"}, "CAP_"},
		"a kernel without perf": {kernel{hasPerfmon: true}, unix.ENOSYS, []string{"CONFIG_PERF_EVENTS"}, "sysctl"},
	} {
		t.Run(name, func(t *testing.T) {
			err := c.kernel.explain(c.err)
			testenv.ErrorHas(t, err, c.has...)
			if strings.Contains(err.Error(), c.without) || !errors.Is(err, c.err) {
				t.Errorf("%q must wrap %v, and not mention %s", err, c.err, c.without)
			}
		})
	}
}

package perfevent

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// bitBuildID asks for build ids in mmap records. x/sys has no name for it.
const bitBuildID = 1 << 34

// sideRecords asks for everything that is not a sample.
const sideRecords = unix.PerfBitMmap | unix.PerfBitMmap2 | bitBuildID | unix.PerfBitComm | unix.PerfBitCommExec |
	unix.PerfBitTask | unix.PerfBitContextSwitch

// Without privilege both are needed: some kernels refuse a callchain with only the first.
const userOnly = unix.PerfBitExcludeKernel | unix.PerfBitExcludeCallchainKernel

// Config says what to sample.
type Config struct {
	Interval  time.Duration // of a thread's CPU time between its samples
	Registers uint64        // the mask of those to copy
	StackSize int           // how many bytes of the user stack to copy
	// AtSwitches asks for a sample each time that a thread leaves its CPU too.
	// It is granted along with kernel stacks.
	AtSwitches bool
}

// ringSize aims to hold half a second of one busy CPU's samples.
func (c Config) ringSize() int {
	const withoutStack, smallest, largest = 512, 512 << 10, 16 << 20
	wanted := min(max((withoutStack+c.StackSize)*int(time.Second/2/c.Interval), smallest), largest)
	if c.AtSwitches {
		wanted = largest // there is no telling how often threads will switch
	}
	return 1 << bits.Len(uint(wanted-1))
}

// attr returns the best event that the kernel grants this user.
func (c Config) attr() (*unix.PerfEventAttr, error) {
	if limit, ok := sysctl("perf_event_max_sample_rate"); ok && int(time.Second/c.Interval) > limit {
		return nil, fmt.Errorf("%d Hz is above this kernel's limit of %d Hz: lower the rate, or raise the sysctl kernel.perf_event_max_sample_rate",
			time.Second/c.Interval, limit)
	}
	attr := &unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Sample: uint64(c.Interval),
		Sample_type: sampleType, Read_format: unix.PERF_FORMAT_LOST, Clockid: unix.CLOCK_MONOTONIC,
		Sample_regs_user: c.Registers, Sample_stack_user: uint32(c.StackSize),
		Wakeup: minRing / 2, // bytes
		Bits: unix.PerfBitDisabled | unix.PerfBitInherit | unix.PerfBitExcludeHv | unix.PerfBitWatermark |
			sideRecords | unix.PerfBitSampleIDAll | unix.PerfBitUseClockID,
	}
	attr.Size = uint32(binary.Size(attr))
	for {
		fd, err := unix.PerfEventOpen(attr, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
		switch {
		case err == nil:
			return attr, unix.Close(fd)
		case isRefusal(err) && attr.Bits&userOnly == 0:
			attr.Bits |= userOnly
		case err == unix.EINVAL && attr.Read_format != 0: // before Linux 6.0
			attr.Read_format = 0
		case err == unix.EINVAL && attr.Bits&bitBuildID != 0: // before Linux 5.12
			attr.Bits &^= bitBuildID
		default:
			return nil, explain(err)
		}
	}
}

// atSwitches returns an event like clock that samples at each context switch.
func atSwitches(clock *unix.PerfEventAttr) *unix.PerfEventAttr {
	attr := *clock
	attr.Config, attr.Sample, attr.Bits = unix.PERF_COUNT_SW_CONTEXT_SWITCHES, switchPeriod, attr.Bits&^sideRecords
	return &attr
}

func isRefusal(err error) bool { return errors.Is(err, unix.EACCES) || errors.Is(err, unix.EPERM) }

// explain adds to an error of perf_event_open what would mend it.
func explain(err error) error {
	paranoid, _ := sysctl("perf_event_paranoid")
	switch {
	case isRefusal(err) && paranoid > 2:
		return fmt.Errorf("perf_event is refused (%w) because kernel.perf_event_paranoid is %d: set that sysctl to 2 or less, or run with CAP_PERFMON", err, paranoid)
	case isRefusal(err):
		return fmt.Errorf("perf_event is refused (%w) although kernel.perf_event_paranoid is %d: a seccomp filter or a security module forbids it; in a container, add CAP_PERFMON (--cap-add PERFMON)", err, paranoid)
	case err == unix.ENOSYS || err == unix.ENOENT:
		return fmt.Errorf("perf_event is not available (%w): it needs a kernel with CONFIG_PERF_EVENTS and, in a container, CAP_PERFMON or a seccomp profile that allows perf_event_open", err)
	case err == unix.EMFILE:
		return fmt.Errorf("perf_event needs one file for each thread on each CPU (%w): raise `ulimit -n`", err)
	}
	return fmt.Errorf("perf_event_open: %w", err)
}

func sysctl(name string) (int, bool) {
	text, _ := os.ReadFile("/proc/sys/kernel/" + name)
	n, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return n, err == nil
}

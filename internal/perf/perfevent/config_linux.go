package perfevent

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"time"

	"golang.org/x/sys/unix"
)

// bitBuildID asks for build ids in mmap records. x/sys has no name for it.
const bitBuildID = 1 << 34

// sideRecords asks for everything that is not a sample.
const sideRecords = unix.PerfBitMmap | unix.PerfBitMmap2 | bitBuildID | unix.PerfBitComm | unix.PerfBitCommExec |
	unix.PerfBitTask | unix.PerfBitContextSwitch

const sampleFields = hasTID | hasTime | hasCallchain | hasID | hasPeriod | hasRegisters | hasStack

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

// ringSize aims to hold 0.4 s of one busy CPU's samples. At the usual rate, the
// smallest holds 4 s: among a thousand threads, we may wait that long for our turn.
func (c Config) ringSize(cpus int) int {
	const withoutStack, smallest, allRings = 512, 4 << 20, 128 << 20
	largest := min(max(allRings/cpus, 2<<20), 16<<20)
	wanted := min(max((withoutStack+c.StackSize)*int(400*time.Millisecond/c.Interval), smallest), largest)
	if c.AtSwitches {
		wanted = largest // there is no telling how often threads will switch
	}
	return 1 << bits.Len(uint(wanted-1))
}

// wakeMark is how many bytes in a ring wake us, which costs CPU time too. It is
// needed before the rings are mapped, so it goes by the least that we may lock.
func (c Config) wakeMark(cpus int) uint32 {
	var lockable unix.Rlimit
	unix.Getrlimit(unix.RLIMIT_MEMLOCK, &lockable)
	return uint32(max(min(uint64(c.ringSize(cpus)), lockable.Cur/uint64(cpus))/8, minRing/2))
}

// attr returns the best event that the kernel grants this user, with everything switched on.
func (c Config) attr(cpus int) (*unix.PerfEventAttr, error) {
	attr := &unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Sample: uint64(c.Interval),
		Sample_type: sampleFields, Read_format: unix.PERF_FORMAT_LOST, Clockid: unix.CLOCK_MONOTONIC,
		Sample_regs_user: c.Registers, Sample_stack_user: uint32(c.StackSize),
		Wakeup: c.wakeMark(cpus),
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

// A source is one of the events that each thread gets.
type source struct {
	*Event
	attr unix.PerfEventAttr
}

// sources divides the work of attr. The side records have an event of their own,
// so that they keep coming while the clock is paused.
func (c Config) sources(attr unix.PerfEventAttr) (all []source) {
	add := func(of counter, period, without uint64) {
		a := attr
		a.Config, a.Sample, a.Bits = of.config, period, a.Bits&^without
		encoded, _ := binary.Append(nil, le, a) // it has a fixed size
		event := ParseEvent(encoded)
		event.atSwitches = of == contextSwitches
		all = append(all, source{event, a})
	}
	add(dummy, 1, 0)
	add(cpuClock, attr.Sample, sideRecords)
	if c.AtSwitches && attr.Bits&userOnly == 0 {
		add(contextSwitches, 1, sideRecords)
	}
	return all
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
		return fmt.Errorf("perf_event needs two files for each thread on each CPU (%w): raise `ulimit -n`", err)
	}
	return fmt.Errorf("perf_event_open: %w", err)
}

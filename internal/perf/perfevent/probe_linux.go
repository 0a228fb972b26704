package perfevent

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/unix"
)

// probe opens an event on our own thread, only to hear whether the kernel takes it.
func probe(attr unix.PerfEventAttr, cpu int) error {
	attr.Size = uint32(binary.Size(attr))
	attr.Bits |= unix.PerfBitDisabled
	fd, err := unix.PerfEventOpen(&attr, 0, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

const anyCPU = -1

func plainAttr(c counter) unix.PerfEventAttr {
	const rarely = 1 << 30
	return unix.PerfEventAttr{Type: uint32(c.kind), Config: c.config, Sample: rarely, Bits: userOnly | unix.PerfBitExcludeHv}
}

func canSample(c counter) bool { return probe(plainAttr(c), anyCPU) == nil }

// exists is false for a number beyond the kernel's CPUs.
func exists(cpu int) bool { return probe(plainAttr(dummy), cpu) != unix.EINVAL }

// allowedCPUs returns those that the kernel would let a thread of ours move to.
func allowedCPUs() (cpus []int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, all, granted unix.CPUSet
	if unix.SchedGetaffinity(0, &before) != nil {
		return nil
	}
	all.Fill()
	if unix.SchedSetaffinity(0, &all) != nil {
		return nil
	}
	defer unix.SchedSetaffinity(0, &before)
	if unix.SchedGetaffinity(0, &granted) != nil {
		return nil
	}
	for cpu, count := 0, granted.Count(); len(cpus) < count; cpu++ {
		if granted.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

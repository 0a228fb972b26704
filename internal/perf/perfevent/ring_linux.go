package perfevent

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A ring is the buffer into which the kernel writes the records of one CPU.
type ring struct {
	cursor
	memory []byte
	// control is the first page of memory. The kernel shares it, hence unsafe and the atomics.
	control *unix.PerfEventMmapPage
	filled  bool // at some time it may have had no room for a record
}

// minRing holds the largest record twice.
const minRing = 128 << 10

// mapRings maps a ring for each event. How much memory a user may lock is hard
// to work out, so it halves the size until all the rings fit.
func mapRings(fds []int, size int) ([]*ring, error) {
	for ; ; size /= 2 {
		rings, err := mapAll(fds, size)
		if err == nil {
			return rings, nil
		}
		if !errors.Is(err, unix.EPERM) && !errors.Is(err, unix.ENOMEM) {
			return nil, fmt.Errorf("mapping a perf ring: %w", err)
		}
		if size/2 < max(minRing, os.Getpagesize()) {
			return nil, fmt.Errorf("cannot lock even %d KiB for each of %d CPUs (%w): raise `ulimit -l` or the sysctl kernel.perf_event_mlock_kb, or stop other profilers",
				size>>10, len(fds), err)
		}
	}
}

func mapAll(fds []int, size int) (rings []*ring, err error) {
	page := os.Getpagesize()
	for _, fd := range fds {
		memory, err := unix.Mmap(fd, 0, page+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			unmapAll(rings)
			return nil, err
		}
		rings = append(rings, &ring{cursor: cursor{data: memory[page:]}, memory: memory, control: (*unix.PerfEventMmapPage)(unsafe.Pointer(&memory[0]))})
	}
	return rings, nil
}

func unmapAll(rings []*ring) {
	for _, r := range rings {
		unix.Munmap(r.memory)
	}
}

// refresh lets the cursor see what the kernel has written.
func (r *ring) refresh() { r.head = atomic.LoadUint64(&r.control.Data_head) }

// release lets the kernel overwrite what the cursor has read.
func (r *ring) release() {
	used := atomic.LoadUint64(&r.control.Data_head) - r.control.Data_tail
	r.filled = r.filled || used+maxRecord > uint64(len(r.data))
	atomic.StoreUint64(&r.control.Data_tail, r.tail)
}

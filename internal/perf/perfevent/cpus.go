package perfevent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// OnlineCPUs returns every CPU that a thread could run on, whatever our own affinity.
// A container may be shown a made-up list, so the kernel is asked as well.
func OnlineCPUs() ([]int, error) {
	text, err := os.ReadFile("/sys/devices/system/cpu/online")
	var listed []int
	if err == nil {
		listed, err = parseCPUList(string(text))
	}
	cpus := allowedCPUs()
	for _, cpu := range listed {
		if !slices.Contains(cpus, cpu) && exists(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	if len(cpus) == 0 {
		return nil, fmt.Errorf("listing the CPUs: %w", cmp.Or(err, errors.New("none of those listed exists")))
	}
	slices.Sort(cpus)
	return cpus, nil
}

// parseCPUList reads the kernel's form "0-3,8".
func parseCPUList(list string) (cpus []int, err error) {
	const maxCPU = 1 << 16
	for part := range strings.SplitSeq(strings.TrimSpace(list), ",") {
		low, high, isRange := strings.Cut(part, "-")
		if !isRange {
			high = low
		}
		first, err1 := strconv.Atoi(low)
		last, err2 := strconv.Atoi(high)
		if err1 != nil || err2 != nil || last < first || last > maxCPU || len(cpus) > maxCPU {
			return nil, fmt.Errorf("%.80q is not a list of CPUs", list)
		}
		for cpu := first; cpu <= last; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

package perfevent

import (
	"os"
	"strconv"
	"strings"
)

// MaxRate returns the most samples a second that the kernel takes.
func MaxRate() int {
	const fastestClock = 100_000 // where the software clock stops getting faster
	if limit, ok := sysctl("perf_event_max_sample_rate"); ok && limit > 0 {
		return min(limit, fastestClock)
	}
	return fastestClock
}

func sysctl(name string) (int, bool) {
	text, _ := os.ReadFile("/proc/sys/kernel/" + name)
	n, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return n, err == nil
}

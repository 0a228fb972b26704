// Command mixed runs a leaf without a frame from two callers, and much of Go's runtime.
package main

import (
	"sort"
	"syscall"
	"time"
)

var sink []int

//go:noinline
func leaf(n int) (sum int) {
	for i := range n {
		sum += i * i
	}
	return sum
}

//go:noinline
func left() int { return leaf(20_000) + 1 }

//go:noinline
func right() int { return leaf(20_000) + 2 }

func cpu() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func main() {
	for cpu() < 400*time.Millisecond {
		sink = make([]int, 0, 10_000)
		for _, f := range []func() int{left, right} { // from one place, so that the two have one chain
			sink = append(sink, f(), time.Now().Nanosecond())
		}
		sort.Ints(sink[:2000])
	}
}

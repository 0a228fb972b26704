// Command busy uses the CPU about 32 frames deep, for the milliseconds in its first
// argument. Its last act is to print the CPU time that it took, and the time.
// With a second argument it writes an execution trace there, of goroutines that take turns.
package main

import (
	"fmt"
	"os"
	"runtime/trace"
	"strconv"
	"syscall"
	"time"
)

var sink uint64

func cpu() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func left(depth int, way uint64) { descend(depth, way) }

//go:noinline
func right(depth int, way uint64) { descend(depth, way) }

func descend(depth int, way uint64) {
	switch {
	case depth == 0:
		for range 20_000 {
			sink = sink*31 + way
		}
	case way&1 == 0:
		left(depth-1, way>>1)
	default:
		right(depth-1, way>>1)
	}
}

func main() {
	ms, _ := strconv.Atoi(os.Args[1])
	if len(os.Args) > 2 {
		file, _ := os.Create(os.Args[2])
		trace.Start(file)
		turns := make(chan uint64)
		for range 400 {
			go func() {
				for way := range turns {
					sink += way
				}
			}()
		}
		for range ms * 500 {
			turns <- 1
		}
		trace.Stop()
		return
	}
	for cpu() < time.Duration(ms)*time.Millisecond {
		for way := range uint64(256) {
			descend(14, way)
		}
	}
	fmt.Println(int64(cpu()), time.Now().UnixNano())
}

// Command stepped spins until the runtime preempts it. From there a tracer
// follows it through the scheduler, the vdso and the system stack.
package main

import (
	"runtime"
	"syscall"
	"time"
)

var (
	released uint32 // by the tracer
	kept     []byte
)

//go:noinline
func spin() {
	for released == 0 {
	}
}

//go:noinline
func work() {
	spin()
	time.Now()
	kept = make([]byte, 1<<16)
	syscall.Getppid()
}

//go:noinline
func growStack(n int) byte {
	var room [32 << 10]byte
	return room[n]
}

// The tracer follows only the main thread.
func init() { runtime.LockOSThread() }

func main() {
	growStack(0)
	for range 10 {
		runtime.Gosched() // The runtime's own goroutines run now, and not under the tracer.
	}
	runtime.UnlockOSThread()
	work()
	syscall.Exit(0)
}

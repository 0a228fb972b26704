// Command self records itself while it works in C and in the kernel, and writes the file that it is given.
package main

/*
#include <time.h>

__attribute__((noipa)) void inner(void) { for (volatile int i = 0; i < 100000; i++) {} }

__attribute__((noipa)) void outer(void) {
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		inner();
}
*/
import "C"

import (
	"log"
	"os"

	"github.com/fxprof/fxprof/profile/record"
)

//go:noinline
func readZeros() {
	zeros, err := os.Open("/dev/zero")
	check(err)
	buffer := make([]byte, 1<<20)
	for end := C.clock() + C.CLOCKS_PER_SEC/10; C.clock() < end; {
		zeros.Read(buffer)
	}
}

func main() {
	r, err := record.Attach([]int{os.Getpid()}, record.Options{})
	check(err)
	C.outer()
	readZeros()
	p, err := r.Stop()
	check(err)
	check(p.WriteFile(os.Args[1]))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

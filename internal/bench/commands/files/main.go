// Command files is the part of the benchmarks that needs a process of its own.
//
//	files write SAMPLES PATH   writes the workload
//	files read PATH            reads a profile, and prints how many seconds that took
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/fxprof/fxprof/internal/bench/workload"
	"github.com/fxprof/fxprof/profile"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "write":
		err = write(args[1], args[2])
	case len(args) == 2 && args[0] == "read":
		err = read(args[1])
	default:
		log.Fatal("usage: files write SAMPLES PATH | files read PATH")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func write(samples, path string) error {
	n, err := strconv.Atoi(samples)
	if err != nil {
		return err
	}
	target := workload.NewTarget()
	for s := range workload.NewPool().Samples(n) {
		target.AddFrames(s)
	}
	return target.WriteFile(path)
}

func read(path string) error {
	start := time.Now()
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = profile.Read(file)
	fmt.Println(time.Since(start).Seconds())
	return err
}

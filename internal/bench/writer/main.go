//go:build linux

// Command writer times the writer workload through this library and through
// google/pprof's profile package, each run in a process of its own, and prints
// the ratios:
//
//	go run ./internal/bench/writer
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime/pprof"
	"strconv"
	"syscall"
	"time"
)

func main() {
	rounds := flag.Int("rounds", 5, "how often to run each case")
	one := flag.String("writer", "", "run only this writer, once, in this process")
	samples := flag.Int("samples", 1e6, "with -writer: how many samples to add")
	cpuProfile := flag.String("cpuprofile", "", "with -writer: write a CPU profile to this file")
	flag.Parse()
	log.SetFlags(0)

	var err error
	if *one != "" {
		err = runOne(*one, *samples, *cpuProfile)
	} else {
		err = compare(max(*rounds, 1))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A trial is one writer at one size.
type trial struct {
	writer  string
	samples int
}

// A result is what one process measured. Its parent adds Total and PeakRSS.
type result struct {
	Add, Write, Total time.Duration // CPU time
	Bytes             int64
	Sum               uint64 // of the samples, to show that all did the same work
	PeakRSS           int64
}

func runOne(name string, samples int, cpuProfile string) error {
	run, ok := writers[name]
	if !ok {
		return fmt.Errorf("no writer is named %q", name)
	}
	if cpuProfile != "" {
		f, err := os.Create(cpuProfile)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	r, err := run(samples)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(r)
}

func compare(rounds int) error {
	results := map[trial][]result{}
	sums := map[int]uint64{}
	for round := range rounds {
		log.Printf("round %d of %d", round+1, rounds)
		for _, t := range trials {
			r, err := spawn(t)
			if err != nil {
				return fmt.Errorf("%s with %d samples: %w", t.writer, t.samples, err)
			}
			if sum, seen := sums[t.samples]; seen && sum != r.Sum {
				return fmt.Errorf("%s saw other samples: checksum %#x, not %#x", t.writer, r.Sum, sum)
			}
			sums[t.samples] = r.Sum
			results[t] = append(results[t], r)
		}
	}
	return report(os.Stdout, results)
}

func spawn(t trial) (result, error) {
	var r result
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	cmd := exec.Command(self, "-writer", t.writer, "-samples", strconv.Itoa(t.samples))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(out, &r)
	usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	r.Total, r.PeakRSS = cpuOf(usage), usage.Maxrss<<10
	return r, err
}

func cpuOf(u *syscall.Rusage) time.Duration { return time.Duration(u.Utime.Nano() + u.Stime.Nano()) }

func cpuSoFar() time.Duration {
	var u syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &u)
	return cpuOf(&u)
}

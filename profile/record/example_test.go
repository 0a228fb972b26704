package record_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/fxprof/fxprof/profile/record"
)

func ExampleStart() {
	cmd := exec.Command("make", "-j8")
	r, err := record.Start(cmd, record.Options{Warn: func(w record.Warning) { log.Print(w) }})
	if err != nil {
		log.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		log.Print(err)
	}
	p, err := r.Stop()
	if err != nil {
		log.Fatal(err)
	}
	if err := p.WriteFile("make.json.gz"); err != nil {
		log.Fatal(err)
	}
}

// A Go program can record itself. Unlike runtime/pprof, this shows its C and kernel frames.
func ExampleAttach() {
	r, err := record.Attach([]int{os.Getpid()}, record.Options{})
	if err != nil {
		log.Fatal(err)
	}
	time.Sleep(10 * time.Second) // while other goroutines work
	p, err := r.Stop()
	if err != nil {
		log.Fatal(err)
	}
	if err := p.WriteFile("self.json.gz"); err != nil {
		log.Fatal(err)
	}
}

// A flight recorder keeps the last ten seconds, and saves them when a request was slow.
func ExampleRecording_Snapshot() {
	var slowRequests <-chan string

	r, err := record.Attach([]int{os.Getpid()}, record.Options{Last: 10 * time.Second, Wall: true})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Stop()
	for id := range slowRequests {
		if err := r.Snapshot().Profile().WriteFile("slow-" + id + ".json.gz"); err != nil {
			log.Print(err)
		}
	}
}

// This saves each minute of a service as a file of its own.
func ExampleRecording_Rotate() {
	r, err := record.AttachCgroup("system.slice/nginx.service", record.Options{Interval: 10 * time.Millisecond})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Stop()
	for now := range time.Tick(time.Minute) {
		if err := r.Rotate().Profile().WriteFile(fmt.Sprint(now.Unix(), ".json.gz")); err != nil {
			log.Print(err)
		}
	}
}

// Page faults show which functions touch new memory. Here each sample stands for ten.
func ExampleEvent() {
	cmd := exec.Command("./server")
	r, err := record.Start(cmd, record.Options{Events: []record.Event{{Name: "page-faults", Period: 10}, {Name: "cpu-clock"}}})
	if err != nil {
		log.Fatal(err)
	}
	<-r.Done()
	cmd.Wait()
	p, err := r.Stop()
	if err != nil {
		log.Fatal(err)
	}
	if err := p.WriteFile("faults.json.gz"); err != nil {
		log.Fatal(err)
	}
}

// Command record samples a command on Linux, and shows the result in the Firefox Profiler.
//
//	go run ./examples/record go vet ./...
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"

	"github.com/fxprof/fxprof/profile/record"
	"github.com/fxprof/fxprof/profile/viewer"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: record COMMAND ARGS...")
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	recording, err := record.Start(cmd, record.Options{Warn: func(w record.Warning) { log.Print(w) }})
	if err != nil {
		log.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		log.Print(err) // a command that fails has a profile too
	}
	p, err := recording.Stop()
	if err != nil {
		log.Fatal(err)
	}

	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	server, err := viewer.Serve(p, viewer.Options{Open: true})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	fmt.Println("serving until Ctrl-C:", server.URL())
	<-interrupted.Done()
}

// Command selfprofile records its own timeline, and writes selfprofile.json.gz.
package main

import (
	"context"
	"crypto/sha256"
	"log"
	"runtime/trace"
	"sync"
	"time"

	"github.com/fxprof/fxprof/profile/live"
)

func main() {
	recording, err := live.Start()
	if err != nil {
		log.Fatal(err)
	}
	var requests sync.WaitGroup
	for range 4 {
		requests.Go(handle)
	}
	requests.Wait()
	if err := recording.Save("selfprofile.json.gz"); err != nil {
		log.Fatal(err)
	}
}

// Tasks and regions are optional. They show as markers.
func handle() {
	ctx, task := trace.NewTask(context.Background(), "request")
	defer task.End()
	trace.WithRegion(ctx, "query", func() { time.Sleep(50 * time.Millisecond) })
	trace.WithRegion(ctx, "render", func() {
		for range 100 {
			sha256.Sum256(make([]byte, 1<<20))
		}
	})
}

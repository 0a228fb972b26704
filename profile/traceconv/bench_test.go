package traceconv_test

import (
	"bytes"
	"context"
	"io"
	"runtime/trace"
	"sync"
	"testing"
	"time"

	events "golang.org/x/exp/trace"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile/traceconv"
)

// busyServer passes requests to workers over channels, with a task and a region for each.
func busyServer() {
	const clients, workers, requests = 200, 50, 1000
	queue := make(chan chan []byte)
	var served, done sync.WaitGroup
	for range workers {
		served.Go(func() {
			for reply := range queue {
				reply <- make([]byte, 512)
			}
		})
	}
	for range clients {
		done.Go(func() {
			reply := make(chan []byte)
			for range requests {
				ctx, task := trace.NewTask(context.Background(), "request")
				trace.WithRegion(ctx, "call", func() {
					queue <- reply
					<-reply
				})
				task.End()
			}
		})
	}
	done.Wait()
	close(queue)
	served.Wait()
}

// BenchmarkRead gives the share of the time that golang.org/x/exp/trace takes to yield the same events to nobody.
func BenchmarkRead(b *testing.B) {
	file := traced(b, busyServer)
	b.SetBytes(int64(len(file)))
	var floor time.Duration
	for b.Loop() {
		_, err := traceconv.Read(bytes.NewReader(file), traceconv.Options{})
		testenv.Must(b, err)

		b.StopTimer()
		began := time.Now()
		r, err := events.NewReader(bytes.NewReader(file))
		for err == nil {
			_, err = r.ReadEvent()
		}
		testenv.Equal(b, "the end", err, io.EOF)
		floor += time.Since(began)
		b.StartTimer()
	}
	b.ReportMetric(floor.Seconds()/b.Elapsed().Seconds(), "parser/whole")
}

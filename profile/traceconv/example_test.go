package traceconv_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"runtime/trace"

	"github.com/fxprof/fxprof/profile/traceconv"
)

func ExampleRead() {
	var file bytes.Buffer
	if err := trace.Start(&file); err != nil {
		log.Fatal(err)
	}
	trace.Log(context.Background(), "greeting", "hello")
	trace.Stop()

	p, err := traceconv.Read(&file, traceconv.Options{Name: "demo"})
	if err != nil {
		log.Fatal(err)
	}
	for th := range p.Threads() {
		for m, values := range th.Markers() {
			if m.Name == "greeting" {
				fmt.Println(th.Name(), values[1])
			}
		}
	}
	// Output: main.main hello
}

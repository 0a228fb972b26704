package otlpconv_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/otlpconv"
)

func Example() {
	p := profile.New(profile.Options{Start: time.Now()})
	proc := p.AddProcess("server", 4242, 0)
	work := proc.InternStack([]frame.Frame{frame.Label(p.InternString("work"))})
	proc.AddThread("main", 4242, 0).AddSample(0, work, time.Millisecond)

	var file bytes.Buffer
	if err := otlpconv.Write(&file, p); err != nil {
		log.Fatal(err)
	}
	again, err := otlpconv.Read(&file, otlpconv.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(again.SampleTypes())
	// Output: [{samples count} {cpu nanoseconds}]
}

func ExampleSender() {
	sender, err := otlpconv.NewSender("http://localhost:4318", otlpconv.SenderOptions{
		Attributes: map[string]string{"service.name": "shop"},
		Warn:       func(err error) { log.Print(err) },
	})
	if err != nil {
		log.Fatal(err)
	}
	p := profile.New(profile.Options{Start: time.Now()}) // and its samples
	if err := sender.Send(p); err != nil {
		log.Fatal(err)
	}

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if err := sender.Close(ctx); err != nil {
		log.Print(err)
	}
}

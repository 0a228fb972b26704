// Command minimal writes a small profile to minimal.json.gz.
package main

import (
	"log"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/profile"
)

func main() {
	p := profile.New(profile.Options{Product: "minimal", Start: time.Now()})
	proc := p.AddProcess("server", 4242, 0)
	th := proc.AddThread("main", 4242, 0)

	serve := p.InternFrame(profile.FrameInfo{Function: "serve", File: "server.go", Line: 12})
	parse := p.InternFrame(profile.FrameInfo{Function: "parse", File: "parser.go", Line: 40})
	for i := range 100 {
		frames := []frame.Frame{serve, parse} // root first
		if i%4 == 0 {
			frames = frames[:1]
		}
		th.AddSample(time.Duration(i)*time.Millisecond, proc.InternStack(frames), time.Millisecond)
	}

	if err := p.WriteFile("minimal.json.gz"); err != nil {
		log.Fatal(err)
	}
}

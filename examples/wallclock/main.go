// Command wallclock samples all its goroutines, running or waiting, with their pprof
// labels. It rotates, and saves each piece as wallclock-N.json.gz.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"runtime/pprof"
	"slices"
	"time"

	parser "github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/profile"
)

const interval, samplesPerPiece = 10 * time.Millisecond, 20

func main() {
	for _, route := range []string{"/cart", "/cart", "/pay"} {
		pprof.Do(context.Background(), pprof.Labels("route", route), func(context.Context) { go handle() })
	}
	start, last := time.Now(), time.Duration(0)
	p := profile.New(profile.Options{Product: "wallclock", Start: start, Interval: interval})
	th := p.AddProcess("server", 1, 0).AddThread("goroutines", 1, 0)
	th.SetSampleType(profile.SampleType{Name: "wall", Unit: "nanoseconds"})
	for piece := range 3 {
		for range samplesPerPiece {
			time.Sleep(interval)
			now := time.Since(start)
			sample(p, th, last, now-last)
			last = now
		}
		next := p.Next(last)
		// With the route as the root frame, the call tree shows the time of each.
		check(p.LabelsAsFrames("route").WriteFile(fmt.Sprintf("wallclock-%d.json.gz", piece)))
		p, th = next, th.Next()
	}
}

// sample gives the time that has passed to the stack of each goroutine.
func sample(p *profile.Profile, th *profile.Thread, at, passed time.Duration) {
	var encoded bytes.Buffer
	check(pprof.Lookup("goroutine").WriteTo(&encoded, 0))
	goroutines, err := parser.Parse(&encoded)
	check(err)
	for _, alike := range goroutines.Sample {
		var stack profile.Stack
		for _, location := range slices.Backward(alike.Location) {
			for _, line := range slices.Backward(location.Line) {
				f := p.InternFrame(profile.FrameInfo{Function: line.Function.Name, File: line.Function.Filename, Line: int(line.Line)})
				stack = th.Process().ExtendStack(stack, f)
			}
		}
		var labels []profile.Label
		for key, values := range alike.Label {
			labels = append(labels, profile.Label{Key: key, Text: values[0]})
		}
		milliseconds := float64(alike.Value[0]) * passed.Seconds() * 1000
		th.AddLabeledSample(at, stack, 0, milliseconds, p.InternLabels(labels...))
	}
}

func handle() { time.Sleep(time.Hour) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

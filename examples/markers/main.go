// Command markers traces a made-up server into markers.json.gz. It uses markers
// with fields, spans that count in the call tree, and a counter.
package main

import (
	"log"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/profile"
)

func main() {
	p := profile.New(profile.Options{Product: "markers", Start: time.Now()})
	proc := p.AddProcess("server", 4242, 0)
	proc.SetLabel("region", "eu-west")
	th := proc.AddThread("handler", 4242, 0)

	network := p.InternCategory("HTTP", profile.Blue)
	request := p.InternMarkerType(profile.MarkerSchema{
		Name: "Request",
		Fields: []profile.Field{
			{Key: "path", Label: "Path", Format: profile.FormatUniqueString},
			{Key: "size", Label: "Response size", Format: profile.FormatBytes},
		},
		Display:    []profile.MarkerLocation{profile.InMarkerChart, profile.InMarkerTable, profile.InTimeline},
		ChartLabel: "{marker.data.path}",
		TableLabel: "{marker.data.path} ({marker.data.size})",
		Graphs:     []profile.Graph{{Key: "size", Type: profile.GraphBar}},
	})
	cache := proc.AddCounter(profile.MemoryCounter("Cache"))

	handle := proc.ExtendStack(profile.Stack{}, frame.Label(p.InternString("handle")))
	query := proc.ExtendStack(handle, frame.Label(p.InternString("query")))

	const ms = time.Millisecond
	th.AddTextMarker("Log", profile.Instant(0), "listening")
	for i, path := range []string{"/", "/search", "/about"} {
		start, size := time.Duration(1+20*i)*ms, 1000*(i+1)
		th.AddMarker(profile.Marker{Name: "GET", Timing: profile.Interval(start, start+10*ms), Category: network, Type: request, Stack: handle},
			profile.Text(path), profile.Number(size))
		// Spans nest: handle keeps the 4 ms that query leaves.
		th.AddSpan(start, start+10*ms, handle)
		th.AddSpan(start+2*ms, start+8*ms, query)
		cache.AddSample(start+10*ms, float64(size), 1)
	}

	if err := p.WriteFile("markers.json.gz"); err != nil {
		log.Fatal(err)
	}
}

// Command tracer saves spans that overlap, as those of OpenTelemetry do, to
// tracer.json.gz. The library spreads them over as many lanes as they need.
package main

import (
	"log"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/profile"
)

const ms = time.Millisecond

func main() {
	p := profile.New(profile.Options{Product: "tracer", Start: time.Now()})
	var spans []profile.Span
	add := func(parent uint64, name string, start, length time.Duration, labels profile.LabelSet) (id uint64) {
		id = uint64(len(spans) + 1)
		spans = append(spans, profile.Span{
			ID: id, Parent: parent, Frame: frame.Label(p.InternString(name)), Start: start, End: start + length, Labels: labels,
		})
		return id
	}
	// A request of 100 ms comes every 30 ms, and each runs two queries at a time.
	for i, tenant := range []string{"ada", "bob", "ada", "eve"} {
		start, labels := time.Duration(i)*30*ms, p.InternLabels(profile.Label{Key: "tenant", Text: tenant})
		request := add(0, "GET /cart", start, 100*ms, labels)
		add(request, "query items", start+10*ms, 40*ms, labels)
		add(request, "query prices", start+20*ms, 50*ms, labels)
		add(request, "render", start+80*ms, 15*ms, labels)
	}
	p.AddProcess("shop", 1, 0).AddSpans("requests", spans)
	p.Arrange(profile.ArrangeOptions{})
	if err := p.WriteFile("tracer.json.gz"); err != nil {
		log.Fatal(err)
	}
}

package viewer_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/viewer"
)

func ExampleServe() {
	p := profile.New(profile.Options{Product: "demo"})
	server, err := viewer.Serve(p, viewer.Options{}) // Open: true would start a browser
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	site, _, _ := strings.Cut(server.URL(), "/from-url/")
	fmt.Println(site)
	// Output: https://profiler.firefox.com
}

func ExampleServeFile() {
	chromeTrace := []byte(`[{"name":"load","ph":"X","ts":0,"dur":500,"pid":1,"tid":1}]`)
	server, err := viewer.ServeFile(chromeTrace, nil, viewer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	fmt.Println(server.Port() > 0)
	// Output: true
}

func ExampleEmbedSource() {
	p := profile.New(profile.Options{})
	proc := p.AddProcess("demo", 1, 0)
	stack := proc.InternStack([]frame.Frame{p.InternFrame(profile.FrameInfo{Function: "main", File: "/ci/build/doc.go"})})
	proc.AddThread("main", 1, 0).AddSample(0, stack, 0)

	// The file was built elsewhere, and a copy of it is in the working directory.
	if err := viewer.EmbedSource(p, viewer.Options{SourceDirs: []string{"."}}); err != nil {
		log.Fatal(err)
	}
	text, _ := p.Source("/ci/build/doc.go")
	fmt.Println(text[:len("// Package viewer")])
	// Output: // Package viewer
}

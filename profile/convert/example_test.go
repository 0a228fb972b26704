package convert_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/convert"
	"github.com/fxprof/fxprof/profile/otlpconv"
)

func ExampleRead() {
	p, err := convert.Read(strings.NewReader("main;parse 3\nmain;write 1\n"), convert.Options{
		Recognized: func(f convert.Format) { fmt.Println("reading", f) },
	})
	if err != nil {
		log.Fatal(err)
	}
	for th := range p.Threads() {
		for s := range th.Samples() {
			fmt.Println(p.DescribeStack(s.Stack)[1].Function, s.Weight)
		}
	}
	// Output:
	// reading folded stacks
	// parse 3
	// write 1
}

// Folded stacks become a pprof file, and that becomes folded stacks again.
func ExampleWrite() {
	p, err := convert.Read(strings.NewReader("main;write 1\nmain;parse 3\n"), convert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := convert.Write(&file, p, convert.WriteOptions{Format: convert.Pprof}); err != nil {
		log.Fatal(err)
	}
	p, err = convert.Read(&file, convert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := convert.Write(os.Stdout, p, convert.WriteOptions{Format: convert.Folded}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// main;parse 3
	// main;write 1
}

// OpenTelemetry's profiles are added as another format, so that only a program that wants them links their module.
func ExampleReader() {
	p, err := convert.Read(strings.NewReader("main;parse 3\n"), convert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := otlpconv.Write(&file, p); err != nil {
		log.Fatal(err)
	}
	_, err = convert.Read(&file, convert.Options{
		Others: []convert.Reader{{
			Format: "OTLP",
			Is:     otlpconv.Is,
			Read:   func(r io.Reader) (*profile.Profile, error) { return otlpconv.Read(r, otlpconv.Options{}) },
		}},
		Recognized: func(f convert.Format) { fmt.Println("reading", f) },
	})
	fmt.Println(err)
	// Output:
	// reading OTLP
	// <nil>
}

// Command sampler records, converts, reports on, serves and checks profiles for the Firefox Profiler.
// Run it with --help, or see docs/sampler.md.
package main

import (
	"os"

	"github.com/fxprof/fxprof/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }

// Everyday does some work.
package main

import "github.com/fxprof/fxprof/examples/sampler/testdata/everyday/work"

func main() { work.Hot() }

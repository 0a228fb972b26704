package convert_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile/convert"
)

// BenchmarkReadText reads 50,000 samples of 2,000 stacks that are 20 frames deep.
func BenchmarkReadText(b *testing.B) {
	var script, folded strings.Builder
	choose := rand.New(rand.NewPCG(1, 1))
	for i := range 50_000 {
		stack := rand.New(rand.NewPCG(2, choose.Uint64N(2000)))
		fmt.Fprintf(&script, "server %d [001] %d.%03d000:    1000000 cpu-clock: \n", 100+i%8, i/1000, i%1000)
		for range 20 {
			function := stack.IntN(500)
			fmt.Fprintf(&script, "\t%16x server::module::function_%d+0x1c (/usr/local/bin/server)\n", 0x1000*function, function)
			fmt.Fprintf(&folded, "server::module::function_%d;", function)
		}
		script.WriteString("\n")
		folded.WriteString("leaf 1\n")
	}
	for name, text := range map[string]string{"perf script": script.String(), "folded": folded.String()} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				_, err := convert.Read(strings.NewReader(text), convert.Options{})
				testenv.Must(b, err)
			}
		})
	}
}

// Package profiletest holds profiles up against the checker and against Mozilla's
// own loader.
package profiletest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxprof/fxprof/internal/processed"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

// JSON writes p, which must not have been misused. The result must pass the
// checker and come out the same when it is read and written again.
func JSON(t testing.TB, p *profile.Profile) []byte {
	t.Helper()
	testenv.Must(t, p.Err())
	return MisusedJSON(t, p)
}

// MisusedJSON is JSON for a profile that may have been misused.
func MisusedJSON(t testing.TB, p *profile.Profile) []byte {
	t.Helper()
	first := write(t, p)
	if second := write(t, read(t, first)); !bytes.Equal(first, second) {
		at := 0
		for at < min(len(first), len(second)) && first[at] == second[at] {
			at++
		}
		t.Fatalf("write, read, write differs at byte %d:\n%.300s\n%.300s", at, first[max(at-150, 0):], second[max(at-150, 0):])
	}
	return first
}

func write(t testing.TB, p *profile.Profile) []byte {
	t.Helper()
	var out bytes.Buffer
	if n, err := p.WriteTo(&out); err != nil && !errors.Is(err, profile.ErrMisuse) || n != int64(out.Len()) {
		t.Fatalf("WriteTo wrote %d bytes and returned %d, %v", out.Len(), n, err)
	}
	return out.Bytes()
}

func read(t testing.TB, file []byte) *profile.Profile {
	t.Helper()
	doc, err := processed.Decode(bytes.NewReader(file))
	testenv.Must(t, err)
	for _, problem := range doc.Problems {
		if problem.Severity != processed.Warning {
			t.Errorf("check: %v", problem)
		}
	}
	p, err := profile.Read(bytes.NewReader(file))
	testenv.Must(t, err)
	testenv.Must(t, p.Err())
	return p
}

// ReadFile reads a file, which must pass the checker.
func ReadFile(t testing.TB, path string) *profile.Profile {
	t.Helper()
	file, err := os.ReadFile(path)
	testenv.Must(t, err)
	return read(t, file)
}

// Save writes a new file and returns its path. The name is for the viewer: we go by the content.
func Save(t testing.TB, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "profile.json")
	testenv.Must(t, os.WriteFile(path, content, 0o666))
	return path
}

// Gzipped compresses with the standard library, which the product does not use.
func Gzipped(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write(content)
	w.Close()
	return out.Bytes()
}

// Folded returns the functions of a stack, root first, as in "main;work".
func Folded(p *profile.Profile, s profile.Stack) string {
	var names []string
	for _, f := range p.DescribeStack(s) {
		names = append(names, f.Function)
	}
	return strings.Join(names, ";")
}

// Totals returns, for each name, the weight of the samples that end in it and of those that pass through it.
func Totals(p *profile.Profile, threads ...*profile.Thread) map[string][2]float64 {
	if len(threads) == 0 {
		threads = Threads(p)
	}
	totals := map[string][2]float64{}
	for _, th := range threads {
		for s := range th.Samples() {
			seen, infos := map[string]bool{}, p.DescribeStack(s.Stack)
			for i, f := range slices.Backward(infos) {
				sums := totals[f.Function]
				if i == len(infos)-1 {
					sums[0] += s.Weight
				}
				if !seen[f.Function] && s.Weight != 0 {
					sums[1] += s.Weight
					seen[f.Function], totals[f.Function] = true, sums
				}
			}
		}
	}
	return totals
}

// Spin lasts at least d, in a function that profiles can find. It also takes a
// step for each 4 ns of d, so that it gets samples on a busy machine too. It touches
// no memory, as the time that the race detector spends is in no Go function.
//
//go:noinline
func Spin(d time.Duration) {
	const batch = 1_000_000
	var n uint64
	for end, steps := time.Now().Add(d), d/4; steps > 0 || time.Now().Before(end); steps -= batch {
		for range batch {
			n = n*31 + n>>7 + 1
		}
	}
	runtime.KeepAlive(n)
}

// Threads returns the threads of all processes.
func Threads(p *profile.Profile) []*profile.Thread { return slices.Collect(p.Threads()) }

// Weights sums the samples of the threads, or of all if none is given, by their Folded stack.
func Weights(p *profile.Profile, threads ...*profile.Thread) map[string]float64 {
	if len(threads) == 0 {
		threads = Threads(p)
	}
	weights := map[string]float64{}
	for _, th := range threads {
		for s := range th.Samples() {
			if s.Stack != (profile.Stack{}) {
				weights[Folded(p, s.Stack)] += s.Weight
			}
		}
	}
	return weights
}

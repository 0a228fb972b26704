package examples

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

// runExample returns the folder that the example has written to.
func runExample(t *testing.T, name string) string {
	cmd := exec.Command(testenv.BuildGo(t, name+".exe", nil, "./"+name))
	cmd.Dir = t.TempDir()
	testenv.Output(t, cmd)
	return cmd.Dir
}

func TestTracer(t *testing.T) {
	t.Parallel()
	p := profiletest.ReadFile(t, filepath.Join(runExample(t, "tracer"), "tracer.json.gz"))
	testenv.Equal(t, "milliseconds", profiletest.Weights(p), map[string]float64{
		"GET /cart": 100, "GET /cart;query items": 160, "GET /cart;query prices": 200, "GET /cart;render": 60,
	})
	testenv.Equal(t, "those of one tenant", profiletest.Totals(p.LabelsAsFrames("tenant"))["tenant=ada"][1], 260)
}

func TestWallClock(t *testing.T) {
	t.Parallel()
	dir, whole := runExample(t, "wallclock"), profile.New(profile.Options{})
	for piece := range 3 {
		whole.Merge(profiletest.ReadFile(t, filepath.Join(dir, fmt.Sprintf("wallclock-%d.json.gz", piece))))
	}
	testenv.Equal(t, "tracks", len(profiletest.Threads(whole)), 1)
	_, end := whole.TimeRange()
	totals := profiletest.Totals(whole)
	for frame, goroutines := range map[string]float64{"route=/cart": 2, "route=/pay": 1} {
		if got, want := totals[frame][1], goroutines*end.Seconds()*1000; math.Abs(got-want) > 1e-3 {
			t.Errorf("%s has %v ms, and its goroutines lived for %v", frame, got, want)
		}
	}
}

package series

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

func TestFractionsAreCarriedSoThatTheTotalIsKept(t *testing.T) {
	const threads, stacks, rounds = 20, 25, 3
	for _, weight := range []float64{0.002, 0.1, 0.5, 1, 2.7, -0.1} {
		p := profile.New(profile.Options{})
		proc := p.AddProcess("app", 1, 0)
		for tid := range threads {
			th := proc.AddThread("worker", tid, 0)
			for i := range stacks * rounds {
				stack := proc.InternStack([]frame.Frame{frame.Label(p.InternString(strconv.Itoa(i % stacks)))})
				th.AddWeightedSample(time.Duration(i), stack, 0, weight)
			}
		}
		var total int64
		_, all := Of(p)
		for _, th := range all {
			sums := map[Row]int64{}
			for point := range th.Series[0].Points {
				sums[point.Row] += Round(point.Value)
			}
			for _, sum := range sums {
				total += sum
				if math.Abs(float64(sum)-rounds*weight) >= 1 {
					t.Errorf("%d samples of %v weigh %d", rounds, weight, sum)
				}
			}
		}
		testenv.Equal(t, "total", total, Round(threads*stacks*rounds*weight))
	}
}

package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

func defaultFlags(given ...string) *recordFlags {
	f := &recordFlags{given: func(flag string) bool { return slices.Contains(given, flag) }}
	f.Output, f.Interval = "default", time.Millisecond
	return f
}

// withJprof returns the settings that differ from the defaults.
func withJprof(text string, given ...string) (string, error) {
	o := defaultFlags(given...)
	err := o.applyJprof(text)
	settings := fmt.Sprintf("paused=%v delay=%v every=%v wall=%v bytes=%d to=%s", o.AwaitSignal, o.Delay, o.Interval, o.Wall, o.LastBytes, o.Output)
	defaults := strings.Fields("paused=false delay=0s every=1ms wall=false bytes=0 to=default")
	return strings.Join(slices.DeleteFunc(strings.Fields(settings), func(s string) bool { return slices.Contains(defaults, s) }), " "), err
}

const allOfJprof = "JP_DEFER JP_FIRST=1.5 JP_PERIOD=0.050 JP_REALTIME JP_CIRCULAR=4096 JP_FILENAME=a,b=c"

func TestJprofFlags(t *testing.T) {
	for text, want := range map[string]string{
		" \r\n":                        "",
		"JP_START":                     "",
		"JP_DEFER JP_START":            "",
		"jp_defer,JP_PERIOD=.002;\r":   "paused=true every=2ms",
		"JP_RTC_HZ=1024 JP_PERIOD=0.5": "every=976.562µs wall=true",
		"JP_RTZ_HZ=2\tJP_FIRST=0":      "every=500ms wall=true",
		allOfJprof:                     "paused=true delay=1.5s every=50ms wall=true bytes=4096 to=a,b=c",
	} {
		got, err := withJprof(text)
		testenv.Must(t, err)
		testenv.Equal(t, text, got, want)
	}
	got, err := withJprof(allOfJprof, "delay", "rate", "wall", "last", "output")
	testenv.Must(t, err)
	testenv.Equal(t, "when flags say otherwise", got, "")

	for _, word := range []string{"JP_APPEND", "start", "JP_START=1", "JP_PERIOD", "JP_PERIOD=0", "JP_PERIOD=0,5", "JP_FIRST=-1", "JP_RTC_HZ=1e3", "JP_CIRCULAR=1M", "JP_FILENAME="} {
		_, err := withJprof("JP_START " + word)
		testenv.ErrorHas(t, err, "JPROF_FLAGS", `"`+word+`"`)
	}
	_, err = withJprof("JP_RTC_HZ=99999999999")
	testenv.ErrorHas(t, err, "JP_RTC_HZ", "the kernel's limit of")
}

func FuzzJprofFlags(f *testing.F) {
	f.Add(allOfJprof + ",JP_RTC_HZ=64")
	f.Fuzz(func(t *testing.T, text string) {
		o := defaultFlags()
		if err := o.applyJprof(text); err == nil && (o.Interval <= 0 || o.Delay < 0 || o.LastBytes < 0 || o.Output == "") {
			t.Errorf("got %+v", o)
		}
	})
}

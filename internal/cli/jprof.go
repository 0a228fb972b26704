package cli

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// jprofWords are those of JPROF_FLAGS, the settings of Mozilla's jprof.
const jprofWords = "JP_START, JP_DEFER, JP_FIRST, JP_PERIOD, JP_REALTIME, JP_RTC_HZ, JP_CIRCULAR or JP_FILENAME"

// jprof looked for its words anywhere in the text, so people have put commas between them too.
var jprofSeparator = regexp.MustCompile(`(?i)[,;]+\s*(JP_|$)`)

// applyJprof sets what the text asks for, unless a flag that was given says otherwise.
func (f *recordFlags) applyJprof(text string) error {
	var start, deferred, wall bool
	var first, period, clockPeriod time.Duration
	var bytes int64
	var output string
	for _, word := range strings.Fields(jprofSeparator.ReplaceAllString(text, " $1")) {
		key, value, hasValue := strings.Cut(word, "=")
		number, _ := strconv.ParseInt(value, 10, 64)
		var ok bool
		var want string
		key = strings.ToUpper(key)
		switch key {
		case "JP_START":
			start, ok, want = true, !hasValue, "no value"
		case "JP_DEFER":
			deferred, ok, want = true, !hasValue, "no value"
		case "JP_REALTIME":
			wall, ok, want = true, !hasValue, "no value"
		case "JP_FIRST":
			first, ok = parseDuration(value)
			want = "a number of seconds"
		case "JP_PERIOD":
			period, ok = parseDuration(value)
			ok, want = ok && period > 0, "a positive number of seconds"
		case "JP_RTC_HZ", "JP_RTZ_HZ":
			wall, clockPeriod, ok, want = true, max(intervalAt(number), 1), number > 0, "a positive whole number of samples a second"
		case "JP_CIRCULAR":
			bytes, ok, want = number, number > 0, "a positive whole number of bytes"
		case "JP_FILENAME":
			output, ok, want = value, value != "", "the name of a file"
		default:
			return usagef("JPROF_FLAGS has the word %q, which is not %s", word, jprofWords)
		}
		if !ok {
			return usagef("JPROF_FLAGS has %q, but %s takes %s", word, key, want)
		}
	}
	if !f.given("paused") && !f.given("delay") {
		f.AwaitSignal, f.Delay = deferred && !start, first
	}
	if !f.given("wall") {
		f.Wall = wall
	}
	if !f.given("last") && !f.given("every") {
		f.LastBytes = bytes
	}
	if !f.given("output") {
		f.Output = cmp.Or(output, f.Output)
	}
	switch {
	case f.given("rate") || f.given("period"):
	case clockPeriod > 0:
		f.Interval = clockPeriod
		return checkInterval("JP_RTC_HZ in JPROF_FLAGS", f.Interval)
	case period > 0:
		f.Interval = period
		return checkInterval("JP_PERIOD in JPROF_FLAGS", f.Interval)
	}
	return nil
}

package perfscript

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

func TestTheMainEventDoesNotDependOnWhichCameFirst(t *testing.T) {
	for events, want := range map[string]string{
		"cpu-clock:k cpu-clock:u cpu-clock:u":          "cpu-clock:u",
		"cycles:k cycles:u cycles:u":                   "cycles:u",
		"page-faults page-faults task-clock":           "task-clock",
		"sched:sched_switch sched:sched_switch cycles": "cycles",
	} {
		var text strings.Builder
		for i, event := range strings.Fields(events) {
			fmt.Fprintf(&text, "app 7 1.00%d000:     250000 %s:\n\t          401000 main+0x1 (/bin/app)\n\n", i, event)
		}
		p, err := Read(strings.NewReader(text.String()), "file")
		testenv.Must(t, err)
		testenv.Equal(t, events, p.SampleTypes()[0].Name, want)
	}
}

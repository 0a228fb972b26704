package cli

import (
	"slices"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile/record"
)

func TestRecordValues(t *testing.T) {
	var pids pidList
	for _, text := range []string{"1,2", "3 4\n5\r\n", "6,"} {
		testenv.Must(t, pids.Set(text))
	}
	testenv.Equal(t, "pids", pids, pidList{1, 2, 3, 4, 5, 6})

	var events eventList
	testenv.Must(t, events.Set("cycles:u,faults/period=10/k, sched:sched_switch/period=2/"))
	testenv.Equal(t, "events", events, eventList{{Name: "cycles:u"}, {Name: "faults:k", Period: 10}, {Name: "sched:sched_switch", Period: 2}})

	for text, want := range map[string]stackSize{"512": 512, "64k": 65536, "8 KiB": 8192, "511": 0, "65k": 0, "64": 0, "-1k": 0} {
		var got stackSize
		err := got.Set(text)
		testenv.Equal(t, text, []any{got, err != nil}, []any{want, want == 0})
	}
}

func FuzzRecordValues(f *testing.F) {
	for _, seed := range []string{"1,2 3", "faults/period=10/u,a:b", "64k"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var pids pidList
		var events eventList
		var size stackSize
		if pids.Set(text) == nil && slices.Min(pids) < 1 ||
			events.Set(text) == nil && (len(events) == 0 || events[0].Name == "") ||
			size.Set(text) == nil && (size < record.SmallStackSize || size > record.MaxStackSize) {
			t.Errorf("got %v, %v and %v", pids, events, size)
		}
	})
}

package perfevent

import (
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

func TestAThreadWithAnEventTwiceIsHeardOnce(t *testing.T) {
	filter, clock, cpus := echoFilter{}, &Event{}, [2]cursor{}
	passes := func(cpu int, kind uint32, tid int, id uint64, child uint32) bool {
		c := &cpus[cpu]
		c.record, c.event, c.stamp = make([]byte, 32), clock, Stamp{Origin: Origin{TID: tid}, ID: id}
		le.PutUint32(c.record, kind)
		le.PutUint32(c.record[16:], child)
		return !filter.isEcho(c)
	}
	sample := func(cpu, tid int, id uint64) bool { return passes(cpu, recordSample, tid, id, 0) }
	testenv.Equal(t, "one thread", []bool{sample(0, 5, 1), sample(0, 5, 2), sample(0, 5, 1)}, []bool{true, false, true})
	testenv.Equal(t, "another CPU, and another thread", []bool{sample(1, 5, 4), sample(0, 6, 2)}, []bool{true, true})
	testenv.Equal(t, "a fork and its echo", []bool{passes(0, recordFork, 6, 2, 5), passes(0, recordFork, 6, 1, 5)}, []bool{true, false})
	testenv.Equal(t, "a new thread with the old tid", sample(0, 5, 2), true)
}

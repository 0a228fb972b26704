package perfevent

import (
	"fmt"
	"math"
	"testing"

	"github.com/fxprof/fxprof/internal/testenv"
)

// A log is a Handler that notes what it is given.
type log []string

func (l *log) note(kind string, v any) { *l = append(*l, fmt.Sprint(kind, v)) }
func (l *log) Sample(s *Sample)        { l.note("sample", *s) }
func (l *log) Mmap(m *Mmap)            { l.note("mmap", *m) }
func (l *log) Comm(c *Comm)            { l.note("comm", *c) }
func (l *log) Fork(t *Task)            { l.note("fork", *t) }
func (l *log) Exit(t *Task)            { l.note("exit", *t) }
func (l *log) Switch(s *Switch)        { l.note("switch", *s) }
func (l *log) Lost(n *Lost)            { l.note("lost", *n) }

func encode(kind uint32, words ...uint64) []byte {
	record := le.AppendUint64(nil, uint64(kind)|uint64(headerSize+8*len(words))<<48)
	for _, w := range words {
		record = le.AppendUint64(record, w)
	}
	return record
}

// lostAt is the shortest record whose time shows in a log.
func lostAt(time uint64) []byte { return encode(recordLost, 0, 1, 0, time, 0) }

func ringOf(start uint64, records ...[]byte) *cursor {
	c := &cursor{data: make([]byte, 256), tail: start, head: start}
	for _, record := range records {
		for _, b := range record {
			c.data[c.head%256] = b
			c.head++
		}
	}
	return c
}

func TestMergeOrdersByTimeAndLeavesWhatIsTooNew(t *testing.T) {
	var got log
	d := Decoder{Handler: &got}
	decode := func(c *cursor) error { return d.Decode(c.record) }
	rings := []*cursor{ringOf(0, lostAt(1), lostAt(4), lostAt(9)), ringOf(0), ringOf(240, lostAt(2), lostAt(3), lostAt(7))} // the last one wraps
	testenv.Must(t, merge(rings, 5, decode))
	testenv.Equal(t, "up to 5", got, log{"lost{1 1}", "lost{2 1}", "lost{3 1}", "lost{4 1}"})
	testenv.Must(t, merge(rings, math.MaxInt64, decode))
	testenv.Equal(t, "the rest", got[4:], log{"lost{7 1}", "lost{9 1}"})
	testenv.Equal(t, "lost", d.Lost, 6)
	testenv.ErrorHas(t, merge([]*cursor{ringOf(0, make([]byte, 64))}, 0, decode), "corrupt")
}

func TestParseCPUList(t *testing.T) {
	cpus, err := parseCPUList("0-2,5,8-9\n")
	testenv.Must(t, err)
	testenv.Equal(t, "CPUs", cpus, []int{0, 1, 2, 5, 8, 9})
	for _, bad := range []string{"", "3-1", "a", "0-99999999"} {
		_, err := parseCPUList(bad)
		testenv.ErrorHas(t, err, "not a list of CPUs")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(recordSample, 1, 2, 3, 4, 4, contextKernel, 5, contextUser, 6, 2, 7, 8, 9, 8))
	f.Add(encode(recordMmap2, make([]uint64, 12)...))
	f.Add(encode(recordFork, make([]uint64, 6)...))
	f.Add(lostAt(1))
	f.Fuzz(func(t *testing.T, record []byte) {
		var got log
		d := Decoder{Handler: &got, Registers: 1}
		if err := d.Decode(record); err != nil && len(got) > 0 {
			t.Errorf("%v, and yet %v", err, got)
		}
	})
}

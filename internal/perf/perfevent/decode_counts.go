package perfevent

import "github.com/fxprof/fxprof/internal/fileio/bytescan"

// The PERF_FORMAT_ bits of perf_event_attr.read_format.
const (
	formatTimes = 1<<0 | 1<<1
	formatID    = 1 << 2
	formatGroup = 1 << 3
	formatLost  = 1 << 4
)

// A count is what one event had counted in all when a sample was taken.
type count struct{ id, value uint64 }

// appendCounts reads those of the sample's own event, or of all in its group.
func appendCounts(counts []count, f *bytescan.Scanner, format uint64) []count {
	n, times := uint64(1), uint64(size(format&formatTimes))
	if format&formatGroup != 0 {
		n = min(f.U64(), maxRecord)
		f.Bytes(times)
		times = 0
	}
	for ; n > 0 && !f.Short; n-- {
		c := count{value: f.U64()}
		f.Bytes(times)
		if format&formatID != 0 {
			c.id = f.U64()
			counts = append(counts, c)
		}
		f.Bytes(uint64(size(format & formatLost)))
	}
	return counts
}

// A counterKey has a tid only if each thread has inherited a counter of its own.
type counterKey struct {
	id  uint64
	tid int
}

// deliverCounts makes a sample of each event that has counted something since the
// last sample of its group, as perf does for the modifier S.
func (d *Decoder) deliverCounts(s *Sample) {
	if d.counted == nil {
		d.counted = map[counterKey]uint64{}
	}
	var key counterKey
	if s.Event.flags&attrInherit != 0 {
		key.tid = s.TID
	}
	for _, c := range s.counts {
		key.id = c.id
		s.Event, s.Period = d.eventOf(c.id), c.value
		if before := d.counted[key]; before <= c.value { // otherwise the tid is another thread's now
			s.Period -= before
		}
		d.counted[key] = c.value
		if s.Event == d.stray {
			d.Strays++
		} else if s.Period > 0 {
			d.Handler.Sample(s)
		}
	}
}

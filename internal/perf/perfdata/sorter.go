package perfdata

import (
	"cmp"
	"math"
	"slices"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
)

// maxRound bounds the memory for a producer that marks no rounds.
const maxRound = 128 << 20

// A sorter puts records in the order of their times.
//
// In each round perf writes out one CPU's ring after another. What a later round
// has can be no older than the end of the round before this one, so two rounds
// are all that must be kept.
type sorter struct {
	decoder *perfevent.Decoder
	rounds  [2][]byte // by the lowest bit of their number
	round   uint32
	pending []entry
	latest  int64 // time so far
	settled int64 // what latest was a round ago
}

// An entry is a record that has been identified, and where it is kept.
type entry struct {
	perfevent.Origin
	event         *perfevent.Event
	round, offset uint32
}

func (s *sorter) add(record []byte) error {
	event, stamp, err := s.decoder.Identify(record)
	if err != nil {
		return err
	}
	if stamp.Time <= 0 { // perf made it up, to tell of what was there before
		return s.decoder.DecodeAs(record, event, stamp)
	}
	kept := &s.rounds[s.round&1]
	s.pending = append(s.pending, entry{stamp.Origin, event, s.round, uint32(len(*kept))})
	s.latest = max(s.latest, stamp.Time)
	if len(*kept)+len(record) > cap(*kept) {
		*kept = slices.Grow(*kept, len(*kept)+len(record))
	}
	*kept = append(*kept, record...)
	if len(*kept) > maxRound {
		return s.endRound()
	}
	return nil
}

func (s *sorter) endRound() error {
	err := s.release(s.settled)
	s.round++
	s.settled, s.rounds[s.round&1] = s.latest, s.rounds[s.round&1][:0]
	return err
}

func (s *sorter) finish() error { return s.release(math.MaxInt64) }

// release decodes the records up to a time, even after one that is corrupt.
func (s *sorter) release(until int64) (err error) {
	slices.SortFunc(s.pending, func(a, b entry) int {
		if a.Time != b.Time {
			return cmp.Compare(a.Time, b.Time)
		}
		return cmp.Or(cmp.Compare(a.round, b.round), cmp.Compare(a.offset, b.offset))
	})
	n := 0
	for ; n < len(s.pending) && s.pending[n].Time <= until; n++ {
		e := &s.pending[n]
		record := s.rounds[e.round&1][e.offset:]
		failure := s.decoder.DecodeAs(record[:le.Uint16(record[6:])], e.event, perfevent.Stamp{Origin: e.Origin})
		if err == nil {
			err = failure
		}
	}
	s.pending = slices.Delete(s.pending, 0, n)
	return err
}

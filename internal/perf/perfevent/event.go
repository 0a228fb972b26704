package perfevent

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
)

// Bits of perf_event_attr.sample_type, each of which puts a field in a sample.
const (
	hasIP         = 1 << 0
	hasTID        = 1 << 1
	hasTime       = 1 << 2
	hasAddress    = 1 << 3
	hasRead       = 1 << 4
	hasCallchain  = 1 << 5
	hasID         = 1 << 6
	hasCPU        = 1 << 7
	hasPeriod     = 1 << 8
	hasStreamID   = 1 << 9
	hasRaw        = 1 << 10
	hasBranches   = 1 << 11
	hasRegisters  = 1 << 12
	hasStack      = 1 << 13
	hasIdentifier = 1 << 16
)

// A counter is the type and the config of an event.
type counter struct{ kind, config uint64 }

var (
	cycles          = counter{0, 0}
	cpuClock        = counter{1, 0}
	taskClock       = counter{1, 1}
	contextSwitches = counter{1, 3}
	dummy           = counter{1, 9}
	bpfOutput       = counter{1, 10}
)

// An Event is what is being counted, and the layout of its records.
type Event struct {
	Name string

	counter     counter
	period      uint64 // or samples a second, if byFrequency
	byFrequency bool
	// atSwitches marks our own event that samples a thread as it leaves its CPU.
	atSwitches bool
	// wokenAt is not 0 for our own event that samples a thread as it wakes another.
	// It is where the other's tid is in the tracepoint's data.
	wokenAt uint64

	fields     uint64 // in a sample
	stamped    uint64 // those at the end of any other record
	readFormat uint64
	branchType uint64
	registers  uint64
}

// ParseEvent reads a perf_event_attr of any age.
func ParseEvent(attr []byte) *Event {
	const byFrequency, stampsAll = 1 << 10, 1 << 18
	word := func(offset uint64) uint64 {
		f := bytescan.At(attr, offset)
		return f.U64()
	}
	e := &Event{
		counter: counter{uint64(uint32(word(0))), word(8)}, period: word(16), byFrequency: word(40)&byFrequency != 0,
		fields: word(24), readFormat: word(32), branchType: word(72), registers: word(80),
	}
	if e.counter.kind == cycles.kind {
		e.counter.config &= 1<<32 - 1 // above that is which kind of core counts it
	}
	if word(40)&stampsAll != 0 {
		e.stamped = e.fields & (hasTID | hasTime | hasID | hasStreamID | hasCPU | hasIdentifier)
	}
	e.Name = fmt.Sprintf("event %d:%#x", e.counter.kind, e.counter.config)
	return e
}

// Samples is false for an event that only carries other records, or a BPF program's own data.
func (e *Event) Samples() bool { return e.counter != dummy && e.counter != bpfOutput && e.period != 0 }

// HasTimes reports whether samples say when they were taken.
func (e *Event) HasTimes() bool { return e.fields&hasTime != 0 }

// HasStacks reports whether samples say more than the instruction pointer.
func (e *Event) HasStacks() bool { return e.fields&(hasCallchain|hasStack) != 0 }

// IsClock reports whether the event counts nanoseconds of CPU time.
func (e *Event) IsClock() bool { return e.counter == cpuClock || e.counter == taskClock }

// Interval returns the CPU time between samples, or 0 if they go by something else.
func (e *Event) Interval() time.Duration {
	switch {
	case e.period == 0 || e.period > uint64(time.Hour):
		return 0
	case e.byFrequency && (e.IsClock() || e.counter == cycles):
		return time.Second / time.Duration(e.period)
	case e.IsClock():
		return time.Duration(e.period)
	}
	return 0
}

// Uneven reports whether samples must be weighed by their periods: the kernel
// varies those to keep a rate, and they do not stand for equal times.
func (e *Event) Uneven() bool { return e.byFrequency && e.Interval() == 0 && e.fields&hasPeriod != 0 }

// size returns the bytes of some fields of one word each.
func size(fields uint64) int { return 8 * bits.OnesCount64(fields) }

// A Stamp is the part that all records have. What the event did not ask for is 0.
type Stamp struct {
	Origin
	ID uint64 // of the event that was opened, also in threads that inherited it
}

// stamp reports false if the record is too short for its event.
func (e *Event) stamp(record []byte) (s Stamp, ok bool) {
	// The id comes first in a sample and last elsewhere, so that it can be found
	// without knowing the event.
	fields, at, idAt := e.stamped, len(record)-size(e.stamped), len(record)-8
	beforeID := fields & (hasTID | hasTime)
	if le.Uint32(record) == recordSample {
		fields, at, idAt = e.fields, headerSize+size(e.fields&(hasIdentifier|hasIP)), headerSize
		beforeID = fields & (hasTID | hasTime | hasAddress)
	}
	if at < headerSize || at+size(beforeID|fields&hasID) > len(record) {
		return s, false
	}
	if fields&hasIdentifier != 0 {
		s.ID = le.Uint64(record[idAt:])
	} else if fields&hasID != 0 {
		s.ID = le.Uint64(record[at+size(beforeID):])
	}
	if fields&hasTID != 0 {
		s.PID, s.TID = int(int32(le.Uint32(record[at:]))), int(int32(le.Uint32(record[at+4:])))
	}
	if fields&hasTime != 0 {
		s.Time = int64(le.Uint64(record[at+size(fields&hasTID):]))
	}
	return s, true
}

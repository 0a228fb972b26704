package perfevent

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// Types of record, from linux/perf_event.h.
const (
	recordLost     = 2
	recordComm     = 3
	recordExit     = 4
	recordThrottle = 5
	recordFork     = 7
	recordSample   = 9
	recordMmap2    = 10
)

// Bits of a record's misc field.
const (
	miscCommExec    = 1 << 13
	miscMmapBuildID = 1 << 14
)

// sampleType is what we ask the kernel to put in each record:
// PERF_SAMPLE_TID, TIME, CALLCHAIN, ID and PERIOD.
const sampleType = 1<<1 | 1<<2 | 1<<5 | 1<<6 | 1<<8

// Markers in a callchain, which say whose addresses follow.
const (
	contextKernel = 1<<64 - 128
	contextUser   = 1<<64 - 512
	firstContext  = 1<<64 - 4095
)

const (
	headerSize = 8
	// stampSize is that of the pid, tid, time and event id, with which a sample
	// starts and any other record ends.
	stampSize   = 24
	maxBuildID  = 20
	minimumSize = headerSize + stampSize
)

var le = binary.LittleEndian

// A stamp is the part that all records have.
type stamp struct {
	Origin
	event uint64 // the id of the event that was opened, also in threads that inherited it
}

// stampOf takes a record of at least minimumSize bytes.
func stampOf(record []byte) stamp {
	b := record[len(record)-stampSize:]
	if le.Uint32(record) == recordSample {
		b = record[headerSize:]
	}
	return stamp{Origin{int(int32(le.Uint32(b))), int(int32(le.Uint32(b[4:]))), int64(le.Uint64(b[8:]))}, le.Uint64(b[16:])}
}

// A Decoder turns the bytes of records into calls of a Handler.
type Decoder struct {
	Handler Handler

	Lost      uint64 // records, in all
	Throttled int    // how often the kernel has paused an event for firing too often

	sample Sample // reused, so that a sample allocates nothing
}

// Decode handles one whole record. It ignores the types that it does not know.
func (d *Decoder) Decode(record []byte) error {
	if len(record) < minimumSize {
		return fmt.Errorf("a perf record of %d bytes is too short", len(record))
	}
	kind, misc, origin := le.Uint32(record), le.Uint16(record[4:]), stampOf(record).Origin
	f := fields{rest: record[headerSize : len(record)-stampSize]}
	var deliver func()
	switch kind {
	case recordSample:
		f.rest = record[minimumSize:]
		d.sample.Origin = origin
		d.sample.decode(&f)
		deliver = func() { d.Handler.Sample(&d.sample) }
	case recordMmap2:
		m := decodeMmap(&f, origin, misc)
		deliver = func() { d.Handler.Mmap(m) }
	case recordComm:
		// One thread can rename another, so the body's ids count and not the stamp's.
		c := &Comm{Origin: Origin{f.id(), f.id(), origin.Time}, Name: f.text(), Exec: misc&miscCommExec != 0}
		deliver = func() { d.Handler.Comm(c) }
	case recordFork, recordExit:
		t := &Task{Origin: origin}
		t.PID, t.ParentPID, t.TID, t.ParentTID = f.id(), f.id(), f.id(), f.id()
		if deliver = func() { d.Handler.Fork(t) }; kind == recordExit {
			deliver = func() { d.Handler.Exit(t) }
		}
	case recordLost:
		f.word() // the event's id
		count := f.word()
		deliver = func() { d.lose(origin.Time, count) }
	case recordThrottle:
		deliver = func() { d.Throttled++ }
	default:
		return nil
	}
	if f.short {
		return fmt.Errorf("a perf record of type %d is cut short at %d bytes", kind, len(record))
	}
	deliver()
	return nil
}

func (d *Decoder) lose(time int64, count uint64) {
	d.Lost += count
	d.Handler.Lost(&Lost{time, count})
}

func (s *Sample) decode(f *fields) {
	s.Period, s.Kernel, s.User = f.word(), s.Kernel[:0], s.User[:0]
	var context uint64
	for n := f.word(); n > 0 && !f.short; n-- {
		switch address := f.word(); {
		case address >= firstContext:
			context = address
		case context == contextKernel:
			s.Kernel = append(s.Kernel, address)
		case context == contextUser:
			s.User = append(s.User, address)
		}
	}
}

func decodeMmap(f *fields, origin Origin, misc uint16) *Mmap {
	m := &Mmap{Origin: Origin{f.id(), f.id(), origin.Time}, Start: f.word()}
	m.End, m.Offset = m.Start+f.word(), f.word()
	if file := f.take(24); misc&miscMmapBuildID != 0 {
		m.BuildID = file[4:][:min(file[0], maxBuildID)]
	} else {
		m.Inode = le.Uint64(file[8:])
	}
	f.word() // protection and flags
	m.Path = f.text()
	return m
}

// fields reads a record's body in order. Past its end it gives zeros and sets short.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) take(n int) []byte {
	if len(f.rest) < n {
		f.rest, f.short = nil, true
		return make([]byte, n)
	}
	b := f.rest[:n]
	f.rest = f.rest[n:]
	return b
}

func (f *fields) word() uint64 { return le.Uint64(f.take(8)) }
func (f *fields) id() int      { return int(int32(le.Uint32(f.take(4)))) }

func (f *fields) text() string {
	text, _, _ := bytes.Cut(f.rest, []byte{0})
	return string(text)
}

package perfevent

import (
	"encoding/binary"
	"fmt"

	"github.com/fxprof/fxprof/internal/bytescan"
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
	recordSwitch   = 14
)

// Bits of a record's misc field.
const (
	miscCommExec    = 1 << 13
	miscMmapBuildID = 1 << 14
	miscSwitchOut   = 1 << 13
	miscPreempted   = 1 << 14
)

// sampleType is what we ask the kernel to put in each record:
// PERF_SAMPLE_TID, TIME, CALLCHAIN, ID, PERIOD, REGS_USER and STACK_USER.
const sampleType = 1<<1 | 1<<2 | 1<<5 | 1<<6 | 1<<8 | 1<<12 | 1<<13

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
	Handler   Handler
	Registers int // how many are in a sample

	Lost      uint64 // records, in all
	Throttled int    // how often the kernel has paused an event for firing too often

	// The frequent records are reused, so that they allocate nothing.
	sample Sample
	change Switch
}

// Decode handles one whole record. It ignores the types that it does not know.
func (d *Decoder) Decode(record []byte) error {
	if len(record) < minimumSize {
		return fmt.Errorf("a perf record of %d bytes is too short", len(record))
	}
	kind, misc, origin := le.Uint32(record), le.Uint16(record[4:]), stampOf(record).Origin
	f := bytescan.Scanner{Rest: record[headerSize : len(record)-stampSize]}
	var deliver func()
	switch kind {
	case recordSample:
		f.Rest = record[minimumSize:]
		d.sample.Origin = origin
		d.sample.decode(&f, d.Registers)
		deliver = func() { d.Handler.Sample(&d.sample) }
	case recordSwitch:
		d.change = Switch{origin, misc&miscSwitchOut != 0, misc&miscPreempted != 0}
		deliver = func() { d.Handler.Switch(&d.change) }
	case recordMmap2:
		m := decodeMmap(&f, origin, misc)
		deliver = func() { d.Handler.Mmap(m) }
	case recordComm:
		// One thread can rename another, so the body's ids count and not the stamp's.
		c := &Comm{Origin: Origin{readID(&f), readID(&f), origin.Time}, Name: f.Text(), Exec: misc&miscCommExec != 0}
		deliver = func() { d.Handler.Comm(c) }
	case recordFork, recordExit:
		t := &Task{Origin: origin}
		t.PID, t.ParentPID, t.TID, t.ParentTID = readID(&f), readID(&f), readID(&f), readID(&f)
		if deliver = func() { d.Handler.Fork(t) }; kind == recordExit {
			deliver = func() { d.Handler.Exit(t) }
		}
	case recordLost:
		f.U64() // the event's id
		count := f.U64()
		deliver = func() { d.lose(origin.Time, count) }
	case recordThrottle:
		deliver = func() { d.Throttled++ }
	default:
		return nil
	}
	if f.Short {
		return fmt.Errorf("a perf record of type %d is cut short at %d bytes", kind, len(record))
	}
	deliver()
	return nil
}

func (d *Decoder) lose(time int64, count uint64) {
	d.Lost += count
	d.Handler.Lost(&Lost{time, count})
}

func (s *Sample) decode(f *bytescan.Scanner, registers int) {
	s.Period, s.Kernel, s.User = f.U64(), s.Kernel[:0], s.User[:0]
	var context uint64
	for n := f.U64(); n > 0 && !f.Short; n-- {
		switch address := f.U64(); {
		case address >= firstContext:
			context = address
		case context == contextKernel:
			s.Kernel = append(s.Kernel, address)
		case context == contextUser:
			s.User = append(s.User, address)
		}
	}

	const noUserSide, abi64 = 0, 2
	s.Registers, s.Stack = s.Registers[:0], nil
	abi := f.U64()
	for i := 0; i < registers && abi != noUserSide; i++ {
		if v := f.U64(); abi == abi64 {
			s.Registers = append(s.Registers, v)
		}
	}
	if room := f.Bytes(f.U64()); len(room) > 0 {
		s.Stack = room[:min(f.U64(), uint64(len(room)))]
	}
}

func decodeMmap(f *bytescan.Scanner, origin Origin, misc uint16) *Mmap {
	m := &Mmap{Origin: Origin{readID(f), readID(f), origin.Time}, Start: f.U64()}
	m.End, m.Offset = m.Start+f.U64(), f.U64()
	if file := f.Bytes(24); file != nil && misc&miscMmapBuildID != 0 {
		m.BuildID = file[4:][:min(file[0], maxBuildID)]
	} else if file != nil {
		m.Inode = le.Uint64(file[8:])
	}
	f.U64() // protection and flags
	m.Path = f.Text()
	return m
}

func readID(f *bytescan.Scanner) int { return int(int32(f.U32())) }

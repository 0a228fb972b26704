package unwind

import "github.com/fxprof/fxprof/internal/object/ehframe"

// An Arch is what unwinding needs to know of a kind of CPU.
type Arch struct {
	// PerfMask is the set of registers to ask perf_event for.
	PerfMask uint64
	// fromPerf gives the DWARF number of each register in a sample; the program
	// counter is pcRegister.
	fromPerf []uint8

	sp, fp, ra  uint8
	linked      bool   // a call puts the return address in ra, not on the stack
	preserved   uint32 // the registers that a function must leave as they were
	addressMask uint64 // clears the signature from a return address
}

const pcRegister = ehframe.Registers

// Archs has the CPUs that can be unwound, by GOARCH.
var Archs = map[string]*Arch{"amd64": amd64, "arm64": arm64}

var amd64 = &Arch{
	PerfMask: 0xff_01ff, // not the flags and the segments
	fromPerf: []uint8{0, 3, 2, 1, 4, 5, 6, 7, pcRegister, 8, 9, 10, 11, 12, 13, 14, 15},
	sp:       7, fp: 6, ra: 16, preserved: 1<<3 | 1<<6 | 0xf<<12, addressMask: 1<<64 - 1,
}

var arm64 = &Arch{
	PerfMask: 1<<33 - 1,
	fromPerf: []uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, pcRegister},
	sp:       31, fp: 29, ra: 30, linked: true, preserved: 0x7ff << 19, addressMask: 1<<48 - 1,
}

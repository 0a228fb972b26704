package perfevent

import (
	"math/bits"
	"slices"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
)

// Markers in a callchain, which say whose addresses follow.
const (
	contextKernel = 1<<64 - 128
	contextUser   = 1<<64 - 512
	firstContext  = 1<<64 - 4095
)

// decode reads the fields of s.Event. Those after the user stack are of no use to us.
func (s *Sample) decode(f *bytescan.Scanner, misc uint16, wantedRegisters uint64) {
	e := s.Event
	optional := func(field uint64) uint64 {
		if e.fields&field == 0 {
			return 0
		}
		return f.U64()
	}
	optional(hasIdentifier)
	ip := optional(hasIP)
	f.Bytes(uint64(size(e.fields & (hasTID | hasTime | hasAddress | hasID | hasStreamID | hasCPU))))
	if s.Period = optional(hasPeriod); e.fields&hasPeriod == 0 && !e.byFrequency {
		s.Period = e.period
	}
	if e.fields&hasRead != 0 {
		skipCounts(f, e.readFormat)
	}
	s.setChain(words(f, optional(hasCallchain)))
	if e.fields&hasRaw != 0 {
		s.setWoken(f.Bytes(uint64(f.U32())))
	}
	if e.fields&hasBranches != 0 {
		skipBranches(f, e.branchType)
	}
	s.setRegisters(f, optional(hasRegisters), wantedRegisters)
	s.Stack = nil
	if room := f.Bytes(optional(hasStack)); len(room) > 0 {
		s.Stack = room[:min(f.U64(), uint64(len(room)))]
	}
	// With a branch stack in place of a callchain, or with neither, there is still the leaf.
	if mode := misc & miscMode; len(s.Kernel)+len(s.User) == 0 && e.fields&hasIP != 0 {
		if mode == modeKernel {
			s.Chain = append(s.Chain[:0], contextKernel, ip)
			s.Kernel = s.Chain[1:]
		} else if mode == modeUser && s.Stack == nil {
			s.Chain = append(s.Chain[:0], contextUser, ip)
			s.User = s.Chain[1:]
		}
	}
}

// setWoken reads the data of the sched_waking tracepoint.
func (s *Sample) setWoken(raw []byte) {
	const commonFlags, hardIRQ, softIRQ, nmi = 2, 0x08, 0x10, 0x40
	s.Woken, s.InInterrupt = 0, false
	if at := s.Event.wokenAt; at > commonFlags && at+4 <= uint64(len(raw)) {
		s.Woken, s.InInterrupt = int(le.Uint32(raw[at:])), raw[commonFlags]&(hardIRQ|softIRQ|nmi) != 0
	}
}

// words reads n of them, however absurd n is.
func words(f *bytescan.Scanner, n uint64) []byte { return f.Bytes(8 * min(n, maxRecord)) }

func (s *Sample) setChain(raw []byte) {
	chain := slices.Grow(s.Chain[:0], len(raw)/8)[:len(raw)/8]
	s.Chain, s.Kernel, s.User = chain, nil, nil
	end := len(chain)
	for i := end - 1; i >= 0; i-- {
		word := le.Uint64(raw[8*i:])
		if chain[i] = word; word < firstContext {
			continue
		}
		if word == contextKernel {
			s.Kernel = chain[i+1 : end]
		} else if word == contextUser {
			s.User = chain[i+1 : end]
		}
		end = i
	}
}

func (s *Sample) setRegisters(f *bytescan.Scanner, abi, wanted uint64) {
	const noUserSide, abi64 = 0, 2
	s.Registers = s.Registers[:0]
	for mask := s.Event.registers; mask != 0 && abi != noUserSide; mask &= mask - 1 {
		if v := f.U64(); abi == abi64 && wanted&mask&-mask != 0 {
			s.Registers = append(s.Registers, v)
		}
	}
}

func skipCounts(f *bytescan.Scanner, format uint64) {
	const times, idAndLost, group = 1<<0 | 1<<1, 1<<2 | 1<<4, 1 << 3
	n := uint64(1)
	if format&group != 0 {
		n = min(f.U64(), maxRecord)
	}
	words(f, uint64(bits.OnesCount64(format&times))+n*uint64(1+bits.OnesCount64(format&idAndLost)))
}

func skipBranches(f *bytescan.Scanner, branchType uint64) {
	const indexBit, countersBit, wordsEach = 17, 19, 3
	n := min(f.U64(), maxRecord)
	words(f, branchType>>indexBit&1+n*(wordsEach+branchType>>countersBit&1))
}

// Package unwind finds the callers of a sampled thread, from its registers, a
// copy of the top of its stack, and the chain of frame pointers that the kernel
// followed.
//
// Unwind rules come first, since they are right for every instruction. Where the
// copy runs out, the kernel's chain goes on, but only through functions that are
// known to be part of it. A stack is cut short rather than guessed.
package unwind

import (
	"encoding/binary"
	"math/bits"

	"github.com/fxprof/fxprof/internal/object/ehframe"
)

// Code is the executable memory of a process.
type Code interface {
	// At returns the module at an address, which is nil if it has no file, and the
	// address within it. It returns false if nothing executable is there.
	At(address uint64) (m *Module, rel uint32, ok bool)
}

// A Snapshot is the user side of a sample.
type Snapshot struct {
	Registers []uint64 // those of Arch.PerfMask; with fewer, only Chain is used
	Stack     []byte   // from the stack pointer up; if nil, likewise
	Chain     []uint64 // the instruction pointer, then return addresses by frame pointer
}

// maxDepth ends a loop in a corrupt stack.
const maxDepth = 1 << 13

// An Unwinder unwinds one stack at a time.
type Unwinder struct {
	Arch *Arch

	code      Code
	stack     []byte
	stackBase uint64
	// now points into both, and the other holds the caller's registers as they are worked out.
	now, next *registers
	both      [2]registers
	frames    []uint64
}

type registers struct {
	values [ehframe.Registers + 1]uint64
	known  uint32
}

func (r *registers) set(n uint8, v uint64, known bool) {
	if r.values[n], r.known = v, r.known&^(1<<n); known {
		r.known |= 1 << n
	}
}

// Register is for ehframe.Evaluate.
func (u *Unwinder) Register(n uint8) (uint64, bool) {
	if n == u.Arch.ra && !u.Arch.linked {
		return u.now.values[pcRegister], true
	}
	return u.now.values[n], u.now.known&(1<<n) != 0
}

// Word is for ehframe.Evaluate.
func (u *Unwinder) Word(address uint64) (uint64, bool) {
	if at := address - u.stackBase; at < uint64(len(u.stack)) && at+8 <= uint64(len(u.stack)) {
		return binary.LittleEndian.Uint64(u.stack[at:]), true
	}
	return 0, false
}

// Unwind returns the stack's addresses, leaf first, with each return address
// stepped back into its call. They are valid until the next call. whole is false
// if the thread's first function was not reached.
func (u *Unwinder) Unwind(code Code, s Snapshot) (frames []uint64, whole bool) {
	u.code, u.frames = code, u.frames[:0]
	hasRegisters := u.Arch != nil && len(s.Registers) == len(u.Arch.fromPerf) && s.Stack != nil
	if hasRegisters {
		u.both[0], u.now, u.next = registers{}, &u.both[0], &u.both[1]
		for i, n := range u.Arch.fromPerf {
			u.now.set(n, s.Registers[i], true)
		}
		u.stack, u.stackBase = s.Stack, u.now.values[u.Arch.sp]
	}
	switch {
	case len(s.Chain) > 0:
		u.frames, s.Chain = append(u.frames, s.Chain[0]), s.Chain[1:]
	case hasRegisters: // perf asks for either a chain or a copy
		u.frames = append(u.frames, u.now.values[pcRegister])
	default:
		return nil, true
	}
	if current, ok := u.stepAt(u.frames[0]); ok && hasRegisters {
		whole = u.walk(current, s.Chain)
	} else if ok {
		whole = u.follow(unknownStep, s.Chain, true)
	}
	return u.frames, whole
}

func (u *Unwinder) stepAt(address uint64) (*step, bool) {
	m, rel, ok := u.code.At(address)
	if u.Arch == nil {
		m = nil
	}
	return m.step(u.Arch, rel), ok
}

// walk goes through the copy. It drops from chain each return address that it
// passes, and the whole chain once that turns out to have gone another way.
func (u *Unwinder) walk(current *step, chain []uint64) (whole bool) {
	for arch := u.Arch; len(u.frames) < maxDepth; {
		fp, hasFP := u.Register(arch.fp)
		if current.kind == outermost || current.kind == acrossStacks && hasFP && fp == 0 {
			return true
		}
		caller := u.next
		slot, ok := u.findCaller(current)
		inChain := hasFP && slot == fp+8
		if !ok {
			return inChain && u.follow(current, chain, false)
		}
		pc := caller.values[pcRegister]
		if pc == 0 {
			return current.kind != byFramePointer // how some thread libraries end a stack
		}
		if inChain && len(chain) > 0 && chain[0]&arch.addressMask == pc {
			chain = chain[1:]
		} else if inChain || caller.values[arch.fp] != fp {
			chain = nil
		}
		if !current.signal {
			pc--
		}
		next, ok := u.stepAt(pc)
		if !ok {
			return false
		}
		u.frames, u.now, u.next, current = append(u.frames, pc), caller, u.now, next
	}
	return false
}

// Gap stands in a stack for callers that are known to be missing.
const Gap = 1<<64 - 1

// follow takes the kernel's word for the rest. After a function without a frame
// record, the next link skips its caller, or is no link at all. That ends the
// stack, unless the chain is all that we have: then there is a Gap, as long as the
// link leads to code.
func (u *Unwinder) follow(current *step, chain []uint64, withGaps bool) (whole bool) {
	for _, pc := range chain {
		if u.Arch != nil {
			pc &= u.Arch.addressMask
		}
		next, ok := u.stepAt(pc - 1)
		if !ok {
			break
		}
		if withGaps && !current.framed {
			u.frames = append(u.frames, Gap)
		}
		if u.frames, current = append(u.frames, pc-1), next; !current.framed && !withGaps || current.kind == outermost {
			break
		}
	}
	return current.kind == outermost || current.kind == acrossStacks && len(chain) < maxChain-1
}

// maxChain is how many addresses the kernel puts in a chain unless told otherwise.
const maxChain = 127

// findCaller puts the registers of the calling frame in u.next. slot is where the return
// address is in memory, even if that is not in the copy, or 0.
func (u *Unwinder) findCaller(s *step) (slot uint64, ok bool) {
	if s.kind != byRules {
		return u.callerByFramePointer()
	}
	arch := u.Arch
	cfa, _, ok := u.apply(s.cfa, 0)
	if !ok {
		if fp, hasFP := u.Register(arch.fp); hasFP && s.framed {
			return fp + 8, false
		}
		return 0, false
	}
	caller := u.next
	caller.values[arch.fp], caller.known = u.now.values[arch.fp], u.now.known&arch.preserved
	for rest := caller.known; rest != 0; rest &= rest - 1 {
		n := bits.TrailingZeros32(rest)
		caller.values[n] = u.now.values[n]
	}
	caller.set(arch.sp, cfa, true)
	for _, r := range s.saved {
		v, at, known := u.apply(r.Rule, cfa)
		// In an epilogue the rule still points to where the register was popped from.
		if at != 0 && at < u.stackBase && len(u.frames) == 1 {
			v, known = u.Register(r.number)
		}
		caller.set(r.number, v, known)
	}
	pc, slot, ok := u.apply(s.returnAddress, cfa)
	caller.values[pcRegister] = pc & arch.addressMask
	sp := u.now.values[arch.sp]
	return slot, ok && (s.signal || cfa > sp || cfa == sp && slot == 0 && caller.values[pcRegister] != u.now.values[pcRegister])
}

func (u *Unwinder) callerByFramePointer() (slot uint64, ok bool) {
	arch := u.Arch
	fp, hasFP := u.Register(arch.fp)
	if !hasFP {
		return 0, false
	}
	caller := u.next
	caller.known = 0
	previous, ok1 := u.Word(fp)
	pc, ok2 := u.Word(fp + 8)
	caller.set(arch.fp, previous, true)
	caller.set(arch.sp, fp+16, true)
	caller.values[pcRegister] = pc
	// On arm64 a record does not say where its frame ends, so only the chain can go on.
	return fp + 8, ok1 && ok2 && !arch.linked && fp >= u.now.values[arch.sp]
}

// apply returns the value of a rule, and its address if it is in memory.
func (u *Unwinder) apply(r ehframe.Rule, cfa uint64) (v, address uint64, ok bool) {
	switch r.Kind {
	case ehframe.InRegister:
		v, ok = u.Register(r.Register)
		return v + uint64(r.Offset), 0, ok
	case ehframe.IsOffset:
		return cfa + uint64(r.Offset), 0, true
	case ehframe.IsExpression:
		v, ok = ehframe.Evaluate(r.Expression, cfa, u)
		return v, 0, ok
	case ehframe.AtOffset:
		address, ok = cfa+uint64(r.Offset), true
	case ehframe.AtExpression:
		address, ok = ehframe.Evaluate(r.Expression, cfa, u)
	}
	if !ok {
		return 0, 0, false
	}
	v, ok = u.Word(address)
	return v, address, ok
}

package recorder

import (
	"fmt"
	"slices"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/tables"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/profile"
)

// A stack belongs to no segment, and means the same whatever is mapped later.
type stack struct {
	places    []place // root first
	truncated bool
}

// A place is an address in a module, or an absolute one if module is nil.
type place struct {
	module  *module
	address uint64
}

// gap is the module of callers that are missing.
var gap = new(module)

// stack returns the stack of a sample in the current segment.
func (b *Builder) stack(proc *process, s *perfevent.Sample) profile.Stack {
	segment := b.current
	find := func() profile.Stack {
		b.unwind(&b.scratch, proc, s)
		segment.count(&b.scratch)
		return segment.intern(&b.scratch)
	}
	if s.Stack != nil || b.options.Past == nil || !s.Event.HasStacks() {
		return find()
	}
	// The chain is all there is to such a sample, and most have been seen before.
	row := segment.chains.Node(tables.MemoQuery{Words: s.Chain, Version: proc.code.version, Group: proc.serial}, func() (uint32, bool) {
		segment.stacks = append(segment.stacks, find())
		return uint32(len(segment.stacks) - 1), true
	})
	return segment.stacks[row]
}

func (b *Builder) unwind(into *stack, proc *process, s *perfevent.Sample) {
	user, whole := b.unwinder.Unwind(&proc.code, unwind.Snapshot{Registers: s.Registers, Stack: s.Stack, Chain: s.User})
	if len(user) == 1 && len(s.Kernel) > 0 {
		// During an exec, the registers are still those of the old program.
		if m, _ := proc.code.find(user[0]); m == nil {
			user, whole = nil, true
		}
	}
	if into.places, into.truncated = into.places[:0], !whole && s.Event.HasStacks(); into.truncated {
		b.warnOfSmallCopy(proc)
	}
	for _, address := range slices.Backward(user) {
		into.places = append(into.places, b.userPlace(proc, address))
	}
	for i, address := range slices.Backward(s.Kernel) {
		if i > 0 {
			address-- // into the call
		}
		into.places = append(into.places, b.kernelPlace(address))
	}
}

func (b *Builder) userPlace(proc *process, address uint64) place {
	m, rel := proc.code.find(address)
	if address == unwind.Gap {
		return place{module: gap}
	} else if m == nil {
		return place{nil, address}
	}
	if m.toOriginal != nil {
		if before, ok := m.toOriginal(rel); ok {
			return place{b.bolt.module, uint64(before)}
		}
	}
	return place{m, uint64(rel)}
}

func (b *Builder) warnOfSmallCopy(proc *process) {
	if exe := proc.code.executable; b.options.ForPureGo && exe != nil && !exe.pureGo {
		b.options.ForPureGo = false // once is enough
		b.options.Warn(Warning{Kind: SmallCopy, Text: fmt.Sprintf("the stacks of %s are cut short: we chose frame pointers for a Go program, and this child is not one; use --unwind dwarf", proc.name)})
	}
}

package recorder

import (
	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/recorder/code"
	"github.com/fxprof/fxprof/internal/tables"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/profile"
)

// stacks finds the stacks of samples.
type stacks struct {
	// watchForC is true until a process turns out to need more than the small copy that suits Go.
	watchForC bool
	warn      func(Warning)
	scratch   code.Stack
}

// intern returns the stack of a sample in a segment.
func (st *stacks) intern(in *segment, proc *process, s *perfevent.Sample) profile.Stack {
	find := func() profile.Stack {
		st.unwind(&st.scratch, proc, s)
		in.count(&st.scratch)
		return in.intern(&st.scratch)
	}
	if s.Stack != nil || !s.Event.HasStacks() {
		return find()
	}
	// The chain is all there is to such a sample, and most have been seen before.
	known := true
	row := in.chains.Node(tables.MemoQuery{Words: s.Chain, Version: proc.space.Version(), Group: proc.serial}, func() (uint32, bool) {
		in.stacks, known = append(in.stacks, find()), false
		return uint32(len(in.stacks) - 1), true
	})
	if known {
		in.bytes += 16 + 8*int64(len(s.Kernel)+len(s.User))
	}
	return in.stacks[row]
}

func (st *stacks) unwind(into *code.Stack, proc *process, s *perfevent.Sample) {
	proc.space.Unwind(into, s.Time, unwind.Snapshot{Registers: s.Registers, Stack: s.Stack, Chain: s.User}, s.Kernel)
	into.Truncated = into.Truncated && s.Event.HasStacks()
	if !into.Truncated || !st.watchForC {
		return
	}
	if pure, known := proc.space.RunsPureGo(); known && !pure {
		st.watchForC = false
		st.warn(Warning{SmallCopy, proc.name, "the stacks of " + proc.name + " are cut short: we chose frame pointers for a Go program, and this child is not one"})
	}
}

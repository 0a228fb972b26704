package profile

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// An Allocation is memory that a thread took or gave back.
type Allocation struct {
	Thread  *Thread
	Time    time.Duration
	Stack   Stack
	Bytes   int64  // negative if freed
	Address uint64 // 0 if it is not tracked
}

// AddAllocation records that s allocated memory, or freed it if bytes is
// negative. The viewer sums these into a call tree of its own.
func (th *Thread) AddAllocation(t time.Duration, s Stack, bytes int64) {
	th.mustExist()
	th.addAllocation("AddAllocation", Allocation{th, t, s, bytes, 0})
}

// AddAllocationAt is [Thread.AddAllocation] for a producer that knows addresses.
// A free cancels the latest allocation at its address, on any thread of the
// process, which gives the viewer its tree of retained memory. The viewer can
// match them only within one track, so it shows them all on the process's main
// thread, or its first if none is main.
func (th *Thread) AddAllocationAt(t time.Duration, s Stack, bytes int64, address uint64) {
	th.mustExist()
	th.addAllocation("AddAllocationAt", Allocation{th, t, s, bytes, address})
}

func (th *Thread) addAllocation(call string, a Allocation) {
	proc := th.process
	a.Stack = proc.profile.stack(proc.profile.stackNode(call, a.Stack))
	proc.allocations = append(proc.allocations, a)
}

// Allocations yields those of all the process's threads by time, and those of
// one time in the order in which they were added.
func (proc *Process) Allocations() iter.Seq[Allocation] {
	proc.mustExist()
	return func(yield func(Allocation) bool) {
		proc.sortAllocations()
		slices.Values(proc.allocations)(yield)
	}
}

func (proc *Process) sortAllocations() {
	slices.SortStableFunc(proc.allocations, func(a, b Allocation) int { return cmp.Compare(a.Time, b.Time) })
}

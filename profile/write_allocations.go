package profile

import (
	"cmp"
	"slices"
)

// allocationsByTrack sorts a process's allocations into the tables that they are written to.
func allocationsByTrack(proc *Process) map[*Thread][]*Allocation {
	if len(proc.allocations) == 0 {
		return nil
	}
	proc.sortAllocations()
	byTrack := map[*Thread][]*Allocation{}
	for i := range proc.allocations {
		a := &proc.allocations[i]
		th := a.Thread
		if a.Address != 0 {
			th = cmp.Or(proc.main, proc.threads[0])
		}
		byTrack[th] = append(byTrack[th], a)
	}
	return byTrack
}

func (w *writer) writeAllocations(rows []*Allocation) {
	n := len(rows)
	if n == 0 {
		return // an empty table breaks the viewer's time range
	}
	w.Key("nativeAllocations").BeginObject()
	w.times("time", n, batched(n, func(i int) int64 { return fileTime(rows[i].Time) }))
	w.column("stack", n, func(i int) { w.stack(w.p.stackNode("WriteTo", rows[i].Stack)) })
	w.column("weight", n, func(i int) { w.Int(rows[i].Bytes) })
	w.Key("weightType").String(string(WeightBytes))
	if slices.ContainsFunc(rows, func(a *Allocation) bool { return a.Address != 0 }) {
		exact := exactAddresses(rows)
		w.column("memoryAddress", n, func(i int) { w.Uint(cmp.Or(exact[rows[i].Address], rows[i].Address)) })
		w.column("threadId", n, func(i int) { w.Int(int64(rows[i].Thread.tid)) })
	}
	w.endTable(n)
}

// exactAddresses finds an unused number for each address that the viewer, whose
// numbers are float64, would confuse with its neighbours. The kernel's are such.
func exactAddresses(rows []*Allocation) map[uint64]uint64 {
	const limit = 1 << 53
	if !slices.ContainsFunc(rows, func(a *Allocation) bool { return a.Address >= limit }) {
		return nil
	}
	exact := map[uint64]uint64{}
	for _, a := range rows {
		exact[a.Address] = a.Address
	}
	next := uint64(limit)
	for _, a := range rows {
		if exact[a.Address] >= limit {
			for next--; exact[next] != 0; {
				next--
			}
			exact[a.Address] = next
		}
	}
	return exact
}

package profile

import (
	"slices"
	"time"
)

// Next ends this piece of a long recording at a time, and returns the piece that
// starts there. That has the options, sample types and kernel of p, the processes and
// threads that have not ended, their mappings, and each counter at its level.
// [Profile.Merge] joins the pieces again.
//
// Get the new processes, threads and counters from [Process.Next], [Thread.Next] and
// [Counter.Next]. Stacks, label sets and other handles must be interned again: that
// is what keeps the memory of a rotation bounded.
func (p *Profile) Next(at time.Duration) *Profile {
	p.mustExist()
	c := newCopier("Next", p, New(p.options))
	c.sampleTypes()
	p.SetTimeRange(min(p.recordedRange().start, at), at)
	c.to.recorded, c.to.endless = span{at, at, true}, true
	c.mappings(&c.to.kernel, &p.kernel)
	for _, proc := range p.processes {
		if proc.life.endedBy(at) {
			continue
		}
		proc.next = c.addProcess(proc)
		c.mappings(&proc.next.mappings, &proc.mappings)
		for _, th := range proc.threads {
			if !th.life.endedBy(at) {
				th.next = c.addThread(proc.next, th)
			}
		}
		for name, l := range proc.lanes {
			successors := slices.DeleteFunc(mapped(l.threads, (*Thread).Next), func(th *Thread) bool { return th == nil })
			if len(successors) > 0 {
				proc.next.setLanes(name, successors)
			}
		}
		for _, counter := range proc.counters {
			counter.next = proc.next.AddCounter(counter.info)
			if level, known := counter.levelBefore(shifted(at, 1)); known && !counter.info.Rate {
				counter.next.AddLevel(at, level)
			}
		}
	}
	return c.to
}

// Next returns the process in the piece that [Profile.Next] returned last, or nil
// if it is not in one.
func (proc *Process) Next() *Process { return proc.mustExist().next }

// Next returns the thread in the piece that [Profile.Next] returned last, or nil
// if it is not in one.
func (th *Thread) Next() *Thread { return th.mustExist().next }

// Next returns the counter in the piece that [Profile.Next] returned last, or nil
// if it is not in one.
func (c *Counter) Next() *Counter { return c.mustExist().next }

package profile

import (
	"cmp"
	"slices"
	"time"

	"github.com/fxprof/fxprof/frame"
)

// A Span is a piece of work as a tracer reports it: it has a name and a parent,
// and other work may run at the same time.
type Span struct {
	// ID is what other spans give as their Parent. A span whose Parent is 0, or is
	// not in the same call, is a root.
	ID, Parent uint64
	Frame      frame.Frame
	Start, End time.Duration
	Labels     LabelSet
}

// AddSpans adds spans that may overlap in any way and come in any order. It spreads
// them over as many threads as that takes, which all get the name and are used again
// by a later call with it. A span's stack is the frames of its ancestors and its own,
// and its self time is the time in which none of its children runs.
func (proc *Process) AddSpans(name string, spans []Span) {
	const call = "AddSpans"
	proc.mustExist()
	tree := proc.newSpanTree(call, spans)
	var runs [][]stackSpan
	var extents []span
	for i := 0; i < len(tree.tops); i++ { // which grows
		top := spans[tree.tops[i].index]
		runs, extents = append(runs, tree.run(call, tree.tops[i])), append(extents, span{top.Start, top.End, true})
	}
	if tree.unreached > 0 {
		proc.profile.misuse(call, "%d spans are their own ancestors, or descend from one that is", tree.unreached)
	}
	if len(runs) > 0 {
		proc.lanesNamed(name).place(extents, func(i int, th *Thread) {
			for _, s := range runs[i] {
				th.addSpan(s)
			}
		})
	}
}

type spanTree struct {
	proc      *Process
	spans     []Span
	children  [][]int      // by their starts
	tops      []calledSpan // those that need a lane: the roots, and children that do not fit into their parent's
	unreached int
}

// A calledSpan is a span and the stack of its parent.
type calledSpan struct {
	index  int
	caller uint32
}

func (proc *Process) newSpanTree(call string, spans []Span) *spanTree {
	var usable []int
	byID := map[uint64]int{}
	for i, s := range spans {
		if s.End < s.Start {
			proc.profile.misuse(call, "the end %v is before the start %v", s.End, s.Start)
			continue
		}
		usable = append(usable, i)
		if _, taken := byID[s.ID]; taken {
			proc.profile.misuse(call, "two spans have the ID %#x", s.ID)
		} else if s.ID != 0 {
			byID[s.ID] = i
		}
	}
	slices.SortStableFunc(usable, func(a, b int) int { return cmp.Compare(spans[a].Start, spans[b].Start) })
	t := &spanTree{proc: proc, spans: spans, children: make([][]int, len(spans)), unreached: len(usable)}
	for _, i := range usable {
		if parent, ok := byID[spans[i].Parent]; ok {
			t.children[parent] = append(t.children[parent], i)
		} else {
			t.tops = append(t.tops, calledSpan{index: i})
		}
	}
	return t
}

// run returns the self time of a span and of those descendants that nest in it, and so
// can share its lane. The other descendants become tops.
func (t *spanTree) run(call string, top calledSpan) (run []stackSpan) {
	p := t.proc.profile
	for queue := []calledSpan{top}; len(queue) > 0; queue = queue[1:] {
		s, caller := t.spans[queue[0].index], queue[0].caller
		node, labels := p.stacks.Child(caller, t.proc.calleeKey(call, caller, s.Frame)), p.labelSetID(call, s.Labels)
		t.unreached--
		laneFree, childrenEnd := s.Start, s.Start
		addSelfTime := func(until time.Duration) {
			if end := min(until, s.End); childrenEnd < end {
				run = append(run, stackSpan{childrenEnd, end, node, labels})
			}
		}
		for _, i := range t.children[queue[0].index] {
			child := t.spans[i]
			addSelfTime(child.Start)
			childrenEnd = max(childrenEnd, child.End)
			if laneFree <= child.Start && child.End <= s.End {
				queue, laneFree = append(queue, calledSpan{i, node}), child.End
			} else {
				t.tops = append(t.tops, calledSpan{i, node})
			}
		}
		addSelfTime(s.End)
	}
	return run
}

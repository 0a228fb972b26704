// Package calltree sums samples by their chains of functions, as the viewer does.
package calltree

import (
	"slices"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/tables"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// A Function has all that the viewer tells functions apart by.
type Function struct {
	Name, Module, File string
	Line               int // where it starts

	library           library.Handle
	column            int
	js, relevantForJS bool
}

// AsInViewer returns the function of a frame.
func AsInViewer(f profile.FrameInfo) Function {
	return Function{f.Function, f.Module, f.File, f.StartLine, f.Library, f.StartColumn, f.JS, f.RelevantForJS}
}

// A Tree has a node for each chain of calls. Node 0 is the empty chain, which has
// the samples without a stack, and callers come before their callees.
type Tree struct {
	functions   tables.Set[Function]
	nodes       tables.Tree
	Self, Total []float64 // by node
}

// Functions returns what Function counts in.
func (t *Tree) Functions() []Function { return t.functions.Rows }

// Function returns the last function of a node other than 0.
func (t *Tree) Function(node int) int { return int(t.nodes.Key(uint32(node))) }

// Parent returns the caller of a node other than 0.
func (t *Tree) Parent(node int) int { return int(t.nodes.Parent(uint32(node))) }

// Build returns the tree of some threads. Inlined calls count as calls.
func Build(p *profile.Profile, threads []*profile.Thread, identify func(profile.FrameInfo) Function) *Tree {
	t := &Tree{nodes: tables.NewTree()}
	nodes := map[profile.Stack]uint32{{}: 0}
	functions := map[frame.Frame][]uint32{}
	type link struct {
		stack profile.Stack
		leaf  frame.Frame
	}
	var pending []link
	for _, th := range threads {
		for s := range th.Samples() {
			node, known := nodes[s.Stack]
			for stack := s.Stack; !known; node, known = nodes[stack] {
				callers, leaf := p.SplitStack(stack)
				pending, stack = append(pending, link{stack, leaf}), callers
			}
			for _, l := range slices.Backward(pending) {
				chain := functions[l.leaf]
				if chain == nil {
					for _, info := range p.DescribeFrame(l.leaf) {
						function, _ := t.functions.Intern(identify(info))
						chain = append(chain, function)
					}
					functions[l.leaf] = chain
				}
				for _, function := range chain {
					node = t.nodes.Child(node, uint64(function))
				}
				nodes[l.stack] = node
			}
			pending = pending[:0]
			t.add(node, s.Weight)
		}
	}
	t.sum()
	return t
}

func (t *Tree) add(node uint32, weight float64) {
	t.Self = append(t.Self, make([]float64, t.nodes.Len()-len(t.Self))...)
	t.Self[node] += weight
}

func (t *Tree) sum() {
	t.add(0, 0)
	t.Total = slices.Clone(t.Self)
	for node := len(t.Total) - 1; node > 0; node-- {
		t.Total[t.Parent(node)] += t.Total[node]
	}
}

// Innermost returns the tree in which each sample has only its last so many functions.
func (t *Tree) Innermost(depth int) *Tree {
	cut := &Tree{functions: t.functions, nodes: tables.NewTree()}
	var chain []uint64
	for leaf, weight := range t.Self {
		chain = chain[:0]
		for node := leaf; weight != 0 && node != 0 && len(chain) < depth; node = t.Parent(node) {
			chain = append(chain, uint64(t.Function(node)))
		}
		var node uint32
		for _, function := range slices.Backward(chain) {
			node = cut.nodes.Child(node, function)
		}
		cut.add(node, weight)
	}
	cut.sum()
	return cut
}

// Walk enters each node but 0 before its callees, and leaves it after them.
// Callees come in the order of compare.
func (t *Tree) Walk(compare func(a, b int) int, enter, leave func(node int)) {
	// The callees of node n are children[first[n]:first[n+1]].
	first, children := make([]int32, len(t.Self)+2), make([]int32, len(t.Self)-1)
	for node := 1; node < len(t.Self); node++ {
		first[t.Parent(node)+2]++
	}
	for i := 2; i < len(first); i++ {
		first[i] += first[i-1]
	}
	for node := 1; node < len(t.Self); node++ {
		next := &first[t.Parent(node)+1]
		children[*next] = int32(node)
		*next++
	}
	// A negative entry stands for leaving. There is no recursion, as stacks can be very deep.
	for todo := []int32{0}; len(todo) > 0; {
		node := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; node < 0 {
			leave(int(-node))
			continue
		} else if node > 0 {
			enter(int(node))
			todo = append(todo, -node)
		}
		callees := children[first[node]:first[node+1]]
		slices.SortFunc(callees, func(a, b int32) int { return compare(int(b), int(a)) })
		todo = append(todo, callees...)
	}
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/internal/report/calltree"
)

// A tally sums the nodes that are not beneath another of the same function or edge.
type tally struct {
	total float64
	open  int
}

func (t *tally) enter(weight float64) {
	if t.open++; t.open == 1 {
		t.total += weight
	}
}

// sumRows returns own and total counts. Functions that share a row count as one.
func sumRows(tree *calltree.Tree, rows int, rowOf func(function int) int) (self []float64, totals []tally) {
	self, totals = make([]float64, rows), make([]tally, rows)
	tree.Walk(cmp.Compare[int], func(node int) {
		row := rowOf(tree.Function(node))
		self[row] += tree.Self[node]
		totals[row].enter(tree.Total[node])
	}, func(node int) { totals[rowOf(tree.Function(node))].open-- })
	return self, totals
}

// A call is an edge between two of a tree's functions.
type call struct {
	caller, callee int
	tally
}

// sumCalls returns the heaviest first.
func sumCalls(tree *calltree.Tree) (calls []call) {
	index := map[[2]int32]int{}
	var path []int // the call into each open node but the first
	tree.Walk(cmp.Compare[int], func(node int) {
		if parent := tree.Parent(node); parent != 0 {
			key := [2]int32{int32(tree.Function(parent)), int32(tree.Function(node))}
			i, ok := index[key]
			if !ok {
				i, index[key], calls = len(calls), len(calls), append(calls, call{caller: int(key[0]), callee: int(key[1])})
			}
			calls[i].enter(tree.Total[node])
			path = append(path, i)
		}
	}, func(int) {
		if len(path) > 0 {
			calls[path[len(path)-1]].open--
			path = path[:len(path)-1]
		}
	})
	slices.SortStableFunc(calls, func(a, b call) int { return cmp.Compare(b.total, a.total) })
	return calls
}

func newPart(m measure.Measure, tree *calltree.Tree) *Part {
	self, totals := sumRows(tree, len(tree.Functions()), func(function int) int { return function })
	part := &Part{Measure: m, Total: tree.Total[0], tree: tree, index: slices.Repeat([]int{-1}, len(self))}
	var order []int
	for f := range self {
		if self[f] != 0 || totals[f].total != 0 {
			order = append(order, f)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		if c := cmp.Or(cmp.Compare(totals[b].total, totals[a].total), cmp.Compare(self[a], self[b])); c != 0 {
			return c
		}
		return cmp.Compare(a, b) // which puts a caller before its only callee
	})
	part.Functions = make([]Function, len(order))
	for i, f := range order {
		part.index[f], part.Functions[i] = i, Function{Function: tree.Functions()[f], Self: self[f], Total: totals[f].total}
	}
	part.tellNamesakesApart()
	for _, e := range sumCalls(tree) {
		if from, to := part.index[e.caller], part.index[e.callee]; from >= 0 && to >= 0 && e.total != 0 {
			part.Functions[from].Callees = append(part.Functions[from].Callees, Edge{to, e.total})
			part.Functions[to].Callers = append(part.Functions[to].Callers, Edge{from, e.total})
		}
	}
	return part
}

func (p *Part) tellNamesakesApart() {
	first := make(map[[2]string]*Function, len(p.Functions))
	for i := range p.Functions {
		f := &p.Functions[i]
		if f.Place = f.Module; first[[2]string{f.Name, f.Module}] == nil {
			first[[2]string{f.Name, f.Module}] = f
			continue
		}
		for _, f := range []*Function{f, first[[2]string{f.Name, f.Module}]} {
			if f.Place = strings.TrimSpace(f.Module + " " + f.File); f.Line > 0 {
				f.Place += fmt.Sprint(":", f.Line)
			}
		}
	}
}

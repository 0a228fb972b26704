package report

import (
	"github.com/fxprof/fxprof/internal/formats/origin"
	"github.com/fxprof/fxprof/internal/report/calltree"
)

// waitFunction returns the row under which a wait counts. Every wait ends in the
// kernel's scheduler, so it is named for the program's function that asked for it.
func waitFunction(tree *calltree.Tree, node int, reason string) calltree.Function {
	waiter := calltree.Function{Name: "(no stack)"}
	for best := -1; node != 0 && best < ownership[origin.Own]; node = tree.Parent(node) {
		f := tree.Functions()[tree.Function(node)]
		rank := ownership[origin.Of(origin.Code{Function: f.Name, File: f.File, Binary: f.Module})]
		if f.Module == "" && f.File == "" {
			rank = 0 // a label, such as that of a cut stack
		}
		if rank > best && f.Name != reason { // which is all that a wait with an unknown stack has
			waiter, best = f, rank
		}
	}
	waiter.Name += " [" + reason + "]"
	return waiter
}

// ownership ranks kinds of code by how much they tell the program's author.
var ownership = map[origin.Kind]int{origin.Kernel: 0, origin.Runtime: 1, origin.GC: 1, origin.Dependency: 2, origin.Own: 3}

package report

import (
	"cmp"
	"math"
)

// weighChanges gives each change that stands out its importance. That is its size,
// less what is better told of a callee: main grows whenever anything does.
func (d *Difference) weighChanges() {
	const throughCallees = 0.9 // so that a function ranks above the wrappers that only pass its change on
	explained := d.explainedByCallees()
	for row := range d.all {
		c := &d.all[row]
		if c.totalStandsOut {
			share := min(max(explained[row]/c.totalChange(), 0), 1)
			c.importance = throughCallees * (1 - share) * math.Abs(c.totalChange())
		}
		if c.StandsOut {
			c.importance = max(c.importance, math.Abs(c.selfChange()))
		}
	}
}

// explainedByCallees returns how much of each function's change lies in calls whose own
// relative change is clearly greater. A callee that changed alike passes on what its callees explain.
func (d *Difference) explainedByCallees() []float64 {
	const clearly = 1.25
	changes := make([]float64, len(d.now))
	for node := range changes {
		changes[node] = d.now[node] - d.base[node]
	}
	changes = d.tree.Totals(changes)

	// The values of added, summed over a subtree, give those of explained.
	explained, added := make([]float64, len(changes)), make([]float64, len(changes))
	for node := len(changes) - 1; node > 0; node-- {
		parent := d.tree.Parent(node)
		if parent == 0 {
			continue
		}
		caller, callee := d.all[d.tree.Function(parent)], d.all[d.tree.Function(node)]
		var passed float64
		switch ratio := callee.relativeChange() / caller.relativeChange(); {
		case ratio > clearly && callee.totalStandsOut:
			passed = changes[node]
		case ratio > 1/clearly:
			passed = explained[node]
		}
		explained[parent] += passed
		added[parent] += passed - explained[node]
	}
	return sumFunctions(d.tree, added).totals
}

// relativeChange is between 0 and 1, for counts that are not negative.
func (c Change) relativeChange() float64 {
	return math.Abs(c.totalChange()) / max(math.Abs(c.Total), math.Abs(c.BaseTotal))
}

// byRank puts first what stands out. The rest go by the change in their own count, and then in their total.
func byRank(a, b Change) int {
	if a.StandsOut != b.StandsOut {
		if a.StandsOut {
			return -1
		}
		return 1
	}
	return cmp.Or(
		cmp.Compare(b.importance, a.importance),
		cmp.Compare(math.Abs(b.selfChange()), math.Abs(a.selfChange())),
		cmp.Compare(math.Abs(b.totalChange()), math.Abs(a.totalChange())),
	)
}

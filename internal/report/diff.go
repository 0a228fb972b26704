package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fxprof/fxprof/internal/hexname"
)

// A Difference is how a Part differs from an earlier one.
type Difference struct {
	BaseTotal    float64
	Grew, Shrank []Change // the most first
}

// A Change is that of one function. Builds differ, so functions are matched by
// their name and module alone.
type Change struct {
	Name      string  `json:"name"`
	Module    string  `json:"module,omitempty"`
	BaseSelf  float64 `json:"baseSelf"`
	Self      float64 `json:"self"`
	BaseTotal float64 `json:"baseTotal"`
	Total     float64 `json:"total"`
	// Index is that of the function's block, from 1, or 0 if it is only in the base.
	Index int `json:"index,omitempty"`
}

// Compare gives each Part its Diff, and drops those whose measure base does not
// have. Neither report may be by thread.
func (r *Report) Compare(base *Report) error {
	for _, part := range r.Parts {
		i := slices.IndexFunc(base.Parts, func(b *Part) bool { return b.Measure == part.Measure })
		if i >= 0 {
			part.Diff = difference(base.Parts[i], part)
		} else if len(base.Parts[0].Functions) == 0 || len(part.Functions) == 0 { // nothing has no unit
			part.Diff = difference(base.Parts[0], part)
		}
	}
	first := r.Parts[0]
	if r.Parts = slices.DeleteFunc(r.Parts, func(p *Part) bool { return p.Diff == nil }); len(r.Parts) == 0 {
		return fmt.Errorf("the base counts %s, and this profile %s: choose one with --sample-type", base.Parts[0].what(), first.what())
	}
	return nil
}

func difference(base, now *Part) *Difference {
	// A program is often rebuilt under another name, so a name that has one module on each side is one function.
	modules := [2]map[string]string{soleModules(base), soleModules(now)}
	var changes []Change
	index := map[[2]string]int{}
	// Namesakes become one function, which may call itself, so the totals are worked out anew.
	sum := func(p *Part, set func(c *Change, function int, self, total float64)) {
		rows := make([]int, len(p.Functions))
		for i := range p.Functions {
			f := &p.Functions[i]
			key := [2]string{f.Name, f.Module}
			_, inBase := modules[0][f.Name]
			if module, inNow := modules[1][f.Name]; inBase && inNow {
				key[1] = module
			}
			if _, ok := index[key]; !ok {
				index[key], changes = len(changes), append(changes, Change{Name: key[0], Module: key[1]})
			}
			rows[i] = index[key]
		}
		unlisted := len(changes)
		selves, totals := sumRows(p.tree, unlisted+1, func(function int) int {
			if i := p.index[function]; i >= 0 {
				return rows[i]
			}
			return unlisted
		})
		for i, row := range slices.Backward(rows) {
			set(&changes[row], i, rounded(selves[row]), rounded(totals[row].total))
		}
	}
	sum(now, func(c *Change, i int, self, total float64) { c.Index, c.Self, c.Total = i+1, self, total })
	sum(base, func(c *Change, _ int, self, total float64) { c.BaseSelf, c.BaseTotal = self, total })
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Self-b.BaseSelf), math.Abs(a.Self-a.BaseSelf)), cmp.Compare(math.Abs(b.Total-b.BaseTotal), math.Abs(a.Total-a.BaseTotal)))
	})
	d := &Difference{BaseTotal: base.Total, Grew: []Change{}, Shrank: []Change{}}
	for _, c := range changes {
		if by := cmp.Or(rounded(c.Self-c.BaseSelf), rounded(c.Total-c.BaseTotal)); by > 0 {
			d.Grew = append(d.Grew, c)
		} else if by < 0 {
			d.Shrank = append(d.Shrank, c)
		}
	}
	return d
}

// soleModules has the names that are in one module only. An address is no such name.
func soleModules(p *Part) map[string]string {
	modules, several := map[string]string{}, map[string]bool{}
	for i := range p.Functions {
		f := &p.Functions[i]
		if module, seen := modules[f.Name]; several[f.Name] || seen && module != f.Module || hexname.Is(f.Name) {
			several[f.Name] = true
			delete(modules, f.Name)
		} else {
			modules[f.Name] = f.Module
		}
	}
	return modules
}

// rounded drops the noise of adding fractions up: a nanosecond is the finest weight.
func rounded(count float64) float64 {
	if math.Abs(count) > 1e9 {
		return count
	}
	return math.Round(count*1e6) / 1e6
}

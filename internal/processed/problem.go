package processed

import "fmt"

// A Severity says how much a Problem matters.
type Severity uint8

// The severities.
const (
	// Warning: the viewer copes, but the producer may not have meant it.
	Warning Severity = iota
	// Wrong: the viewer fails, or shows something other than was meant.
	Wrong
	// Broken is Wrong, and so much so that the profile has no one meaning.
	Broken
)

// A Problem is one broken invariant.
type Problem struct {
	Severity Severity
	Path     string // as in "threads[0].samples.stack[3]"
	Message  string
	More     int // how many later rows of the same column break the same rule
}

func (p Problem) Error() string {
	if p.More > 0 {
		return fmt.Sprintf("%s: %s (and %d more like it)", p.Path, p.Message, p.More)
	}
	return p.Path + ": " + p.Message
}

// MaxProblems is how many problems of each severity are listed.
const MaxProblems = 1000

type problems struct {
	list   []Problem
	counts [Broken + 1]int
	byRule map[rule]int // where in list a column's first breach of a rule is
}

type rule struct{ column, format string }

func (ps *problems) add(s Severity, path, format string, args ...any) {
	if ps.counts[s] < MaxProblems {
		ps.counts[s]++
		ps.list = append(ps.list, Problem{Severity: s, Path: path, Message: fmt.Sprintf(format, args...)})
	}
}

// addRow is add for a row of a column, and for a part of that row if within is
// not empty. A producer's fault tends to hit many rows, so only the first is listed.
func (ps *problems) addRow(s Severity, column string, row int, within, format string, args ...any) {
	if i, seen := ps.byRule[rule{column, format}]; seen {
		ps.list[i].More++
	} else if ps.counts[s] < MaxProblems {
		if ps.byRule == nil {
			ps.byRule = map[rule]int{}
		}
		ps.byRule[rule{column, format}] = len(ps.list)
		ps.add(s, fmt.Sprintf("%s[%d]%s", column, row, within), format, args...)
	}
}

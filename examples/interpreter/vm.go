package main

import (
	"strconv"
	"strings"
)

// A vm runs a toy language, a line at a time. "NAME:" starts a function,
// "call NAME" calls one, "work N" takes N steps, and "return" ends it.
type vm struct {
	lines  []string
	starts map[string]int // the line of each function, from 1
	calls  []call         // outermost first
	onStep func()
}

type call struct {
	function string
	line     int
}

func newVM(source string) *vm {
	m := &vm{lines: strings.Split(source, "\n"), starts: map[string]int{}}
	for i, line := range m.lines {
		if name, ok := strings.CutSuffix(line, ":"); ok {
			m.starts[name] = i + 1
		}
	}
	return m
}

func (m *vm) run(function string) {
	m.calls = append(m.calls, call{function, m.starts[function]})
	for top := len(m.calls) - 1; len(m.calls) > top; {
		m.calls[top].line++
		switch op, argument, _ := strings.Cut(strings.TrimSpace(m.lines[m.calls[top].line-1]), " "); op {
		case "call":
			m.run(argument)
		case "work":
			steps, _ := strconv.Atoi(argument)
			for range steps {
				m.onStep()
			}
		case "return":
			m.calls = m.calls[:top]
		}
	}
}

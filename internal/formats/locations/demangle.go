package locations

import (
	"cmp"
	"regexp"
	"strings"

	pprof "github.com/google/pprof/profile"
	"github.com/ianlancetaylor/demangle"

	"github.com/fxprof/fxprof/symtab"
)

// Demangle names the functions that have only a mangled name as pprof shows them,
// which is without parameters and template arguments.
func Demangle(functions []*pprof.Function) {
	for _, f := range functions {
		if f.Name == "" || f.SystemName == "" || f.Name == f.SystemName {
			f.Name = shortName(cmp.Or(f.Name, f.SystemName))
		}
	}
}

func shortName(name string) string {
	// That call has the guards against names that are malformed, or that expand without bound.
	if symtab.Demangle(name) == name {
		return name
	}
	if strings.HasPrefix(name, "__") { // Mach-O adds an underscore
		name = name[1:]
	}
	const maxLengthLog2 = 14
	return demangle.Filter(name, demangle.NoParams, demangle.NoEnclosingParams, demangle.NoTemplateParams, demangle.MaxLength(maxLengthLog2))
}

// WithoutParameters shortens a name that is demangled already to what [Demangle] would have given.
func WithoutParameters(name string) string {
	if !looksLikeCPP(name) || strings.Contains(name, ".(") { // a Go method
		return name
	}
	var short strings.Builder
	for depth := 0; name != ""; {
		token := nameToken.FindString(name)
		name = name[len(token):]
		switch {
		case token == "(" && depth == 0 && !strings.Contains(name, ")::"):
			return short.String()
		case token == "(" || token == "<":
			depth++
		case token == ")" || token == ">":
			depth--
		case depth == 0 && token == " ": // what came before is the type of the result
			short.Reset()
		case depth == 0:
			short.WriteString(token)
		}
	}
	return short.String()
}

// nameToken keeps together the parts of a name whose brackets and spaces are not punctuation.
var nameToken = regexp.MustCompile(`^(?s:\(anonymous namespace\)|\{[^{}]*\}|operator(\(\)|[-<>=]+ ?| [\w: ]+)|\w+|.)`)

// looksLikeCPP is true of the names that pprof would shorten, if they were also the system's.
func looksLikeCPP(name string) bool {
	return strings.Contains(name, "::") || strings.ContainsAny(name, "<>") || strings.HasSuffix(name, ")") || strings.HasPrefix(name, "[")
}

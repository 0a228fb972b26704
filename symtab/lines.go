package symtab

import "github.com/fxprof/fxprof/internal/fileio/textlines"

var textLimits = textlines.Limits{Line: 64 << 10, Total: 256 << 20}

func cutField(s string) (field, rest string) {
	end := 0
	for end < len(s) && s[end] != ' ' && s[end] != '\t' {
		end++
	}
	next := end
	for next < len(s) && (s[next] == ' ' || s[next] == '\t') {
		next++
	}
	return s[:end], s[next:]
}

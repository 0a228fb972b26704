package convert

import (
	"bytes"
	"regexp"

	"github.com/fxprof/fxprof/internal/processed/jsonstream"
)

// A folded stack may start with a brace too, as PHP's {main} does.
var jsonStart = regexp.MustCompile(`^\s*(\{\s*("|\}|$)|\[\s*(\{|\]))`)

// keysOf returns the keys that the start of a JSON object shows, or of the first
// element of an array.
func keysOf(text []byte) map[string]bool {
	keys := map[string]bool{}
	r := jsonstream.NewBytesReader(bytes.TrimPrefix(bytes.TrimSpace(text), []byte("[")))
	for key := range r.Members() {
		keys[key] = true
		r.Skip()
	}
	return keys
}

func isCPUProfile(text []byte) bool {
	keys := keysOf(text)
	return keys["timeDeltas"] || keys["nodes"] && bytes.Contains(text, []byte(`"callFrame"`)) || keys["samples"] && (keys["startTime"] || keys["endTime"])
}

func isChromeTrace(text []byte) bool {
	keys := keysOf(text)
	return keys["traceEvents"] || keys["ph"]
}

func isDHAT(text []byte) bool { return keysOf(text)["dhatFileVersion"] }

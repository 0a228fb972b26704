// Package input holds the old names of what has moved to package convert, until their last callers have moved too.
package input

import "github.com/fxprof/fxprof/profile/convert"

// Format is convert.Format.
type Format = convert.Format

// Processed is convert.JSON.
const Processed = convert.JSON

// Name returns how messages refer to a path.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

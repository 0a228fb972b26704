//go:build !linux

package recording

import (
	"fmt"
	"runtime"
)

// Run fails, as it needs Linux.
func Run(Plan) (status int, err error) {
	return 0, fmt.Errorf("record needs Linux's perf_event, and this is %s", runtime.GOOS)
}

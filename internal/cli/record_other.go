//go:build !linux

package cli

import (
	"fmt"
	"runtime"
)

func record(recordOptions) error {
	return fmt.Errorf("record needs Linux's perf_event, and this is %s", runtime.GOOS)
}

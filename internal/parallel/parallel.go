// Package parallel spreads a loop over the CPUs.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls body with 0 to n-1, and returns the error of the lowest that fails.
// A failure does not stop the others.
func For(n int, body func(i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				errs[i] = body(i)
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}

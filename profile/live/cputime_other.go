//go:build !unix

package live

import "time"

// processCPUTime is not known. On Windows it would be of no use, as samples there follow the wall clock.
func processCPUTime() time.Duration { return 0 }

package viewer

import "testing"

// SetLargestJSON lets a small profile count as large until the test ends.
func SetLargestJSON(t *testing.T, bytes int) {
	usual := largestJSON
	t.Cleanup(func() { largestJSON = usual })
	largestJSON = int64(bytes)
}

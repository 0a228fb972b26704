package profile

import "testing"

// ShrinkTextSlabs makes JSLB split its columns of text early. The test must not be parallel.
func ShrinkTextSlabs(t *testing.T, bytes int64) {
	usual := textSlabBytes
	textSlabBytes = bytes
	t.Cleanup(func() { textSlabBytes = usual })
}

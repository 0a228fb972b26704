package workload

import "testing"

func TestChecksums(t *testing.T) {
	pool := NewPool()
	for n, want := range map[int]Checksums{
		1_000:   {Frames: 9_431, StackNodes: 10_715, Depths: 31_922, Sum: 0x28e99c7a51f09787},
		100_000: {Frames: 71_049, StackNodes: 199_587, Depths: 3_183_010, Sum: 0xec287114fbf8d83e},
	} {
		if got := pool.Checksums(n); got != want {
			t.Errorf("%d samples: got %+v, want %+v", n, got, want)
		}
	}
}

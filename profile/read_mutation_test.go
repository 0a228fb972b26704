package profile_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/profile"
)

var oddValues = []any{
	nil, true, "", "x", "Network", "table", "grey", "unique-string", array{}, array{nil}, array{array{}}, object{}, object{"type": "table"},
	-1, 0, 1, 2, 3, 0.5, 255, 256, 1 << 31, 1 << 32, -9.2e12, 9.2e12, 1e300, json.Number("-0"), json.Number("1e999"),
}

// mutate replaces or removes one value, somewhere below a node.
func mutate(r *rand.Rand, node any) {
	odd := oddValues[r.IntN(len(oddValues))]
	descend := func(child any) bool {
		items, _ := child.(array)
		members, _ := child.(object)
		if len(items)+len(members) == 0 || r.IntN(12) == 0 {
			return false
		}
		mutate(r, child)
		return true
	}
	switch node := node.(type) {
	case array:
		if i := r.IntN(len(node)); !descend(node[i]) {
			node[i] = odd
		}
	case object:
		key := slices.Sorted(maps.Keys(node))[r.IntN(len(node))]
		if descend(node[key]) {
			return
		}
		node[key] = odd
		if r.IntN(8) == 0 {
			delete(node, key)
		}
	}
}

// A fuzzer that changes bytes seldom gets past the syntax, so this changes values.
func TestWhateverIsReadCanBeWritten(t *testing.T) {
	plain, rich := profiletest.JSON(t, versionedProfile()), profiletest.JSON(t, randomProfile(3, nil).Cut(profile.Selection{Start: 5 * ms, End: 9 * ms}))
	files := [][]byte{rich, edited(t, rich, toVersion75), edited(t, plain, toVersion54), edited(t, plain, toVersion58)}
	accepted := 0
	for seed := range uint64(1200) {
		r := rand.New(rand.NewPCG(seed, 2))
		file := edited(t, files[seed%4], func(doc object) { mutate(r, doc) })
		if p, err := profile.Read(bytes.NewReader(file)); err == nil {
			accepted++
			if t.Failed() {
				t.Fatalf("at or before seed %d", seed)
			}
			profiletest.JSON(t, p)
		}
	}
	if accepted < 600 || accepted > 1100 {
		t.Errorf("%d files were accepted", accepted)
	}
}

package dwarfsym

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

func u32(n int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }

// The abbreviations of made-up units. Each entry takes its code from the list at offset 0.
var (
	madeUpAbbreviations = []byte{
		1, 0x11, 1, 0x55, 0x17, 0, 0, // a unit with ranges
		2, 0x2e, 1, 0x55, 0x17, 0x03, 0x0e, 0, 0, // a function with ranges and a name
		3, 0x1d, 1, 0x55, 0x17, 0x03, 0x0e, 0, 0, // an inlined call with the same
		0,
	}
	madeUpRoot     = []byte{1, 0, 0, 0, 0}
	madeUpFunction = []byte{2, 0, 0, 0, 0, 0, 0, 0, 0}
	madeUpCall     = []byte{3, 0, 0, 0, 0, 0, 0, 0, 0}
	madeUpRange    = []byte{rleOffsetPair, 0x80, 0x20, 0x81, 0x20} // the byte at 0x1000
)

func madeUpUnit(abbreviations int, entries ...[]byte) []byte {
	body := slices.Concat([]byte{5, 0, 1, 8}, u32(abbreviations), madeUpRoot, slices.Concat(entries...))
	return append(u32(len(body)), body...)
}

func madeUp(info []byte, name string, ranges int) sections {
	return sections{info: info, abbrev: madeUpAbbreviations, str: []byte(name + "\x00"), rnglists: bytes.Repeat(madeUpRange, ranges)}
}

// Without their limits, the inputs with many of something take minutes or gigabytes.
func TestLimits(t *testing.T) {
	const many = 100_000
	nested := func(calls int) []byte { return madeUpUnit(0, madeUpFunction, bytes.Repeat(madeUpCall, calls)) }
	searches := sections{abbrev: bytes.Repeat([]byte{9, 0x11, 0, 0, 0}, many)}
	for i := range many {
		searches.info = append(searches.info, madeUpUnit(5*i)...)
	}
	for name, c := range map[string]struct {
		sections
		depth   int
		wantErr string
	}{
		"the deepest calls":          {madeUp(nested(maxInlineDepth), "f", 1), maxInlineDepth + 1, ""},
		"deeper calls":               {madeUp(nested(maxInlineDepth+1), "f", 1), 0, "limit of 1000"},
		"the longest name":           {madeUp(nested(1), strings.Repeat("f", maxName), 1), 2, ""},
		"a longer name":              {madeUp(nested(1), strings.Repeat("f", maxName+1), 1), 1, "longer than 1024 KiB"},
		"many units with one list":   {madeUp(bytes.Repeat(madeUpUnit(0), many), "f", many), 0, "corrupt"},
		"many entries with one list": {madeUp(madeUpUnit(0, bytes.Repeat(madeUpFunction, many)), "f", many), 0, "corrupt"},
		"deeply nested entries":      {madeUp(madeUpUnit(0, bytes.Repeat(madeUpFunction, maxNesting)), "f", 1), 0, "corrupt"},
		"many searches of one table": {searches, 0, "corrupt"},
	} {
		t.Run(name, func(t *testing.T) {
			main, err := newFile(c.sections)
			var depth int
			if err == nil {
				depth, err = askEverything(t, main)
			}
			testenv.Equal(t, "depth", depth, c.depth)
			if c.wantErr == "" {
				testenv.Must(t, err)
			} else {
				testenv.ErrorHas(t, err, c.wantErr)
			}
		})
	}
}

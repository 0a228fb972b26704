package boltbat

import (
	"encoding/hex"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

// The sections that two versions of BOLT wrote for one function, with its hot
// part at 0x400000 and its cold part at 0x400040.
var sections = map[string]string{
	"LLVM 19": "050000008c00000001000000424f4c540000000001808080027974e224ea3628a109000602020000005fae339a00d1000b0609100036b3fe62f908021b3707430d00c294467d0b9affffffffffffffffff0100c2002e00c294b523000a03010d002d070100002d00aff3f5169a0003010630001452f4976af602070f020339003752e7064eda01020e4000940a64cfdd050124c90004076800aff3f5160a0001",
	"LLVM 16": "050000008800000001000000424f4c54000000000200000000004000000000000400000000000000000000000b0000000b00008011000000100000002c0000002b000080400040000000000007000000000000002d000000010000003000000008000000370000800a000000390000000c00000040000000300000006400008034000000680000000100000040004000000000000000400000000000",
}

func TestBothLayouts(t *testing.T) {
	for version, text := range sections {
		section, _ := hex.DecodeString(text)
		table, err := Parse(section)
		testenv.Must(t, err)
		hot, cold := table[0x40_0000], table[0x40_0040]
		testenv.Equal(t, version+": parents", []uint64{hot.Parent, cold.Parent}, []uint64{0x40_0000, 0x40_0000})
		testenv.Equal(t, version+": offsets", []uint32{hot.Translate(0xc), hot.Translate(0x12), cold.Translate(0), cold.Translate(0x10), cold.Translate(0x34)},
			[]uint32{0xc, 0x11, 0x2d, 0x44, 0x68})

		section[4]-- // the note's size
		_, err = Parse(section)
		testenv.ErrorHas(t, err, "corrupt")
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range sections {
		section, _ := hex.DecodeString(text)
		f.Add(section)
	}
	f.Fuzz(func(t *testing.T, section []byte) {
		table, _ := Parse(section)
		entries := 0
		for _, fragment := range table {
			fragment.Translate(16)
			entries += len(fragment.entries)
		}
		if entries > len(section) {
			t.Errorf("%d entries from %d bytes", entries, len(section))
		}
	})
}

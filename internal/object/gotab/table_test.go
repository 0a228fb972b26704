package gotab

import (
	"encoding/binary"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/symtab"
)

// tiny is a table of one function of 16 bytes, whose second half is an inlined
// call. Package debuginfo tests real ones, which are too large to fuzz.
func tiny() (table, funcData []byte) {
	words := func(values ...uint32) []byte {
		b, _ := binary.Append(nil, binary.LittleEndian, values)
		return b
	}
	const lines, files, sizes, inlines = 1, 6, 9, 12
	values := []byte{0, 22, 8, 20, 8, 0, 2, 16, 0, 50, 16, 0, 0, 8, 2, 8, 0}
	record := words(0, 0, 0, 0, sizes, files, lines, 3, 0, 9, 4<<24, 0, 0, inlines, 0, 0, 0, 0)
	parts := [][]byte{[]byte("outer\x00inner\x00"), words(0), []byte("a.go\x00"), values, append(words(0, 12, 16), record...)}
	table = append([]byte(magic+"\x01\x08"), words(1, 0, 1, 0, 0, 0)...)
	offset := 72
	for _, part := range parts {
		table, offset = append(table, words(uint32(offset), 0)...), offset+len(part)
	}
	for _, part := range parts {
		table = append(table, part...)
	}
	return table, words(0, 6, 2, 19)
}

func TestTinyTable(t *testing.T) {
	data, funcData := tiny()
	table, err := Parse(data, 0x1000, funcData)
	testenv.Must(t, err)
	f, _ := table.Func(0x1009)
	testenv.Equal(t, "locations", f.Locations(0x1009), []symtab.Location{
		{Function: "outer", File: "a.go", Line: 10, StartLine: 9}, {Function: "inner", File: "a.go", Line: 20, StartLine: 19},
	})
	testenv.Equal(t, "frame size", f.FrameSize(0x1009), 24)
	if _, ok := table.Func(0x1010); ok {
		t.Error("there is a function past the end")
	}
}

func TestACallWithinItselfDoesNotRepeat(t *testing.T) {
	data, funcData := tiny()
	funcData[atCallSite] = 9
	table, err := Parse(data, 0, funcData)
	testenv.Must(t, err)
	f, _ := table.Func(9)
	testenv.Equal(t, "depth", len(f.Locations(9)), 2)
}

func FuzzParse(f *testing.F) {
	data, funcData := tiny()
	f.Add(data, funcData)
	f.Fuzz(func(t *testing.T, data, funcData []byte) {
		table, err := Parse(data, 0, funcData)
		if err == nil {
			table.functionsAreSound()
			table.inlinedCallsAreSound()
			table.Files()
		}
		for address := uint64(0); err == nil && address < 32; address += 3 {
			if fn, ok := table.Func(address); ok {
				fn.FrameSize(address)
				fn.IsOutermost()
				if len(fn.Locations(address)) == 0 || address < fn.Start || address >= fn.End {
					t.Errorf("%#x is in %#x-%#x at %v", address, fn.Start, fn.End, fn.Locations(address))
				}
			}
		}
	})
}

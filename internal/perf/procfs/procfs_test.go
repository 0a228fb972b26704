package procfs

import (
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

const maps = `00400000-00401000 r--p 00000000 fd:01 12                         /bin/a
00401000-00402000 r-xp 00001000 fd:01 12                         /my dir/a  b (deleted)
7f0000000000-7f0000001000 rwxp 00000000 00:00 0 
7f0000002000-7f0000003000 rwxp 00000000 00:00 0
`

func TestParseMappings(t *testing.T) {
	got, err := parseMappings(maps)
	testenv.Must(t, err)
	testenv.Equal(t, "mappings", got, []Mapping{
		{0x401000, 0x402000, 0x1000, 12, "/my dir/a  b (deleted)"},
		{Start: 0x7f0000000000, End: 0x7f0000001000}, {Start: 0x7f0000002000, End: 0x7f0000003000},
	})
}

func FuzzParseMappings(f *testing.F) {
	f.Add(maps)
	f.Fuzz(func(t *testing.T, text string) {
		if got, _ := parseMappings(text); len(got) > strings.Count(text, "x") {
			t.Errorf("%d executable mappings", len(got))
		}
	})
}

package symtab_test

import (
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/symtab"
)

const perfMap = `7f0000001000 100 JS:~old a.js:1
0x7F0000001040 0x20 JS:*new one
7efffffffff0 20 straddler
7f0000002000 0 empty
`

func TestParsePerfMap(t *testing.T) {
	for form, text := range map[string]string{
		"clean":                perfMap,
		"BOM, CRLF and blanks": "\ufeff" + strings.ReplaceAll(perfMap, "\n", "\r\n\r\n"),
		"CR":                   strings.ReplaceAll(perfMap, "\n", "\r"),
		"line 2 is not":        strings.Replace(perfMap, "\n", "\nof a name\n", 1) + "7f00",
	} {
		m, err := symtab.ParsePerfMap(strings.NewReader(text))
		if strings.HasPrefix(form, "line") {
			testenv.ErrorHas(t, err, form)
		} else {
			testenv.Must(t, err)
		}
		got, err := m.Resolver(0x7f00_0000_0000).Resolve([]uint32{4, 0x1000, 0x1040, 0x1060, 0x1100, 0x2000})
		testenv.Must(t, err)
		old := symtab.Resolution{Symbol: symtab.Symbol{0x1000, 0x100, "JS:~old a.js:1"}}
		testenv.Equal(t, form, got, []symtab.Resolution{
			{Symbol: symtab.Symbol{0, 0x10, "straddler"}}, old, {Symbol: symtab.Symbol{0x1040, 0x20, "JS:*new one"}}, old, {}, {},
		})
	}
}

func FuzzParsePerfMap(f *testing.F) {
	f.Add(perfMap, uint64(0x7f00_0000_1000))
	f.Fuzz(func(t *testing.T, text string, base uint64) {
		m, _ := symtab.ParsePerfMap(strings.NewReader(text))
		got, _ := m.Resolver(base).Resolve([]uint32{0})
		if s := got[0].Symbol; s.Name != "" && (s.Address != 0 || s.Size == 0 || !strings.Contains(text, s.Name)) {
			t.Errorf("got %+v", s)
		}
	})
}

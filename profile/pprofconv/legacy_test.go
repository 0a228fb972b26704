package pprofconv_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/pprofconv"
)

// totals returns those of each function in the file's own unit.
func totals(p *profile.Profile) map[string][2]float64 {
	perWeight := p.SampleTypes()[0].PerWeight()
	found := profiletest.Totals(p)
	for name, sums := range found {
		found[name] = [2]float64{math.Round(sums[0] * perWeight), math.Round(sums[1] * perWeight)}
	}
	return found
}

func only(all map[string][2]float64, parts ...string) map[string][2]float64 {
	maps.DeleteFunc(all, func(name string, _ [2]float64) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	})
	return all
}

// gperftools runs a program under it, and returns the file that it writes.
func gperftools(t *testing.T, library, variable, suffix string) (program, path string) {
	testenv.Linux(t)
	if !filepath.IsAbs(strings.TrimSpace(testenv.Run(t, "g++", "-print-file-name=lib"+library+".so"))) {
		testenv.Missing(t, "gperftools")
	}
	program = testenv.Compile(t, "g++", "shapes-"+library, "-O0", "-g", "-no-pie", "testdata/shapes.cc", "-Wl,--no-as-needed", "-l"+library)
	path = filepath.Join(t.TempDir(), "out")
	cmd := exec.Command(program)
	cmd.Env = []string{variable + "=" + path}
	testenv.Output(t, cmd)
	return program, path + suffix
}

func TestGperftoolsEqualsPprof(t *testing.T) {
	t.Parallel()
	google := testenv.BuildGo(t, "pprof", nil, "./testdata/pprof")
	for _, c := range []struct{ library, variable, suffix, unit string }{{"profiler", "CPUPROFILE", "", "ns"}, {"tcmalloc", "HEAPPROFILE", ".0001.heap", "B"}} {
		t.Run(c.library, func(t *testing.T) {
			program, path := gperftools(t, c.library, c.variable, c.suffix)
			file, err := os.ReadFile(path)
			testenv.Must(t, err)
			p := read(t, file, pprofconv.Options{})
			testenv.Run(t, google, "-proto", "-symbolize=local", "-output", path+".pb.gz", program, path)
			want := only(testenv.PprofTop(t, path+".pb.gz", "-unit="+c.unit), "shapes::")
			testenv.Equal(t, "names", slices.Sorted(maps.Keys(want)), []string{"shapes::Grid::fill", "shapes::draw"})
			testenv.Equal(t, "totals", only(totals(p), "shapes::"), want)
			if notes := fmt.Sprint(slices.Collect(p.Notes())); !strings.Contains(notes, "no build ids") {
				t.Errorf("the notes are %s", notes)
			}
			for n := 0; n < len(file); n += 1 + n/20 {
				if p, _ := pprofconv.Read(bytes.NewReader(file[:n]), pprofconv.Options{}); p != nil {
					testenv.Must(t, p.Err())
				}
			}
		})
	}
}

func TestGoTextEqualsPprof(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	testenv.Must(t, err)
	for kind, unit := range map[string]string{"heap": "B", "mutex": "ns", "block": "ns", "goroutine": ""} {
		t.Run(kind, func(t *testing.T) {
			file := fromRuntime()[kind+" text"]
			want := only(testenv.PprofTop(t, profiletest.Save(t, file), "-symbolize=local", "-unit="+unit, self), "pprofconv_test.contend", "pprofconv_test.wait")
			got := totals(read(t, file, pprofconv.Options{}))
			for name, sums := range want {
				// Self times differ, as pprof counts an inlined call as its caller where the text has its own name.
				testenv.Equal(t, name, got[name][1], sums[1])
			}
			if len(want) == 0 {
				t.Error("pprof lists nothing")
			}
		})
	}
}

const goroutineText = `goroutine profile: total 5
3 @ 0x401001 0x402001 0x403001
# labels: {"route":"/a \"b\"", "tenant":"x"}
#	0x401000	main.wait+0x10	/src/main.go:7
#	0x402000	main.serve+0x20	/src/main.go:12

2 @ 0x402001 0x403001
#	0x402000	main.serve+0x20	/src/main.go:12

`

const contentionText = `--- contentionz 1 ---
cycles/second = 2000000000
sampling period = 100
ms since reset = 5000
discarded samples = 0
  4000000        2 @ 0x401001 0x402001
  2000000        1 @ 0x402001
--- Memory map: ---
  00400000-00500000: /no/such/server
`

func TestContentionEqualsPprof(t *testing.T) {
	t.Parallel()
	want := testenv.PprofTop(t, profiletest.Save(t, []byte(contentionText)), "-unit=ns")["[server]"][0]
	got := 0.0
	for _, sums := range totals(read(t, []byte(contentionText), pprofconv.Options{})) {
		got += sums[0]
	}
	testenv.Equal(t, "delay", []float64{got, want}, []float64{300e6, 300e6})
}

func TestTextAsItMayBeSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(goroutineText)
	testenv.Must(t, err)
	for name, file := range map[string]string{
		"clean": goroutineText, "UTF-16": utf16, "gzip": string(profiletest.Gzipped([]byte(goroutineText))),
		"BOM and CRLF":         "\ufeff" + strings.ReplaceAll(goroutineText, "\n", "\r\n"),
		"blank lines":          "\n\n" + strings.ReplaceAll(goroutineText, "\n", " \n\n"),
		"pasted from a page":   strings.ReplaceAll(strings.TrimSpace(goroutineText), "\t", "    "),
		"after a comment":      "# from production\n" + goroutineText,
		"indented, as in mail": "    " + strings.ReplaceAll(goroutineText, "\n", "\n    "),
	} {
		p := read(t, []byte(file), pprofconv.Options{})
		testenv.Equal(t, name, profiletest.Weights(p), map[string]float64{"main.serve;main.wait": 3, "main.serve": 2})
		testenv.Equal(t, name, totalsByLabel(p), map[string]float64{`route=/a "b"`: 3, "tenant=x": 3})
	}
}

func TestAHeapsTextThatLacksSamplesSaysSo(t *testing.T) {
	const first, second = "heap profile: 3: 48 [5: 80] @ heap/2\n1: 16 [2: 32] @ 0x401001\n", "2: 32 [3: 48] @ 0x402001\n"
	read(t, []byte(first+second), pprofconv.Options{})
	p, err := pprofconv.Read(strings.NewReader(first), pprofconv.Options{})
	testenv.ErrorHas(t, err, "cut short")
	testenv.Equal(t, "what is whole", profiletest.Weights(p), map[string]float64{"0x401000": 16})

	_, err = pprofconv.Read(strings.NewReader(first+second+first+second), pprofconv.Options{})
	testenv.ErrorHas(t, err, "a second profile starts at line 4")
}

func TestTextThatIsCutWithinANameSaysSo(t *testing.T) {
	const text = "--- contention:\ncycles/second=1000000000\n5000000 1 @ 0x401001\n#\t0x401000\tmain.wait+0x10\t/src/main.go:7"
	read(t, []byte(text), pprofconv.Options{})
	for _, after := range []string{"#", "#\t0x4", "main.wa", "main.go:"} {
		_, err := pprofconv.Read(strings.NewReader(text[:strings.Index(text, after)+len(after)]), pprofconv.Options{})
		testenv.ErrorHas(t, err, "cut short")
	}
}

func TestTextThatIsCutShortSaysSo(t *testing.T) {
	for _, after := range []string{"main.go:12\n\n", "2 @ 0x402001 0x4"} {
		p, err := pprofconv.Read(strings.NewReader(goroutineText[:strings.Index(goroutineText, after)+len(after)]), pprofconv.Options{})
		testenv.ErrorHas(t, err, "cut short")
		testenv.Equal(t, "what is whole", profiletest.Weights(p), map[string]float64{"main.serve;main.wait": 3})
	}
	_, err := pprofconv.Read(strings.NewReader("goroutine 1 [running]:\nmain.main()\n"), pprofconv.Options{})
	testenv.ErrorHas(t, err, "debug=1")
}

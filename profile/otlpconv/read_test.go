package otlpconv_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	runtimepprof "runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	otlp "go.opentelemetry.io/proto/slim/otlp/profiles/v1development"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/library/debuginfo"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/otlpconv"
)

// agent returns a line in the manner of OpenTelemetry's eBPF profiler, from a host at some second and rate.
func agent(host string, second, hertz int) string {
	at := func(ms int) string {
		return fmt.Sprintf(`"%d"`, noon.Add(time.Duration(1000*second+ms)*time.Millisecond).UnixNano())
	}
	return strings.Join(strings.Fields(`{"resourceProfiles":[{"resource":{"attributes":[
		{"key":"host.name","value":{"stringValue":"`+host+`"}},{"key":"process.pid","value":{"intValue":"7"}},
		{"key":"process.executable.path","value":{"stringValue":"/opt/python3"}},
		{"key":"k8s","value":{"kvlistValue":{"values":[{"key":"ready","value":{"boolValue":true}}]}}}]},
	"scopeProfiles":[{"profiles":[
		{"sampleType":{"typeStrindex":5,"unitStrindex":4},"timeUnixNano":`+at(0)+`,"durationNano":"1000000000",
			"samples":[{"stackIndex":1,"attributeIndices":[1,2],"values":["30000000"],"timestampsUnixNano":[`+at(200)+`]}]},
		{"sampleType":{"typeStrindex":1,"unitStrindex":2},"periodType":{"typeStrindex":3,"unitStrindex":4},"period":"`+fmt.Sprint(1_000_000_000/hertz)+`",
			"timeUnixNano":`+at(0)+`,"durationNano":"1000000000","profileId":"0102030405060708090a0b0c0d0e0f10","fromTheFuture":1,
			"samples":[{"stackIndex":1,"attributeIndices":[1,2,5],"linkIndex":1,"timestampsUnixNano":[`+at(900)+`,`+at(0)+`,`+at(50)+`]}]}]}]}],
	"dictionary":{"mappingTable":[{}],"stackTable":[{},{"locationIndices":[1,2]}],
		"locationTable":[{},{"address":"64","lines":[{"functionIndex":1}],"attributeIndices":[3]},{"address":"123456789012345","lines":[{"functionIndex":2,"line":"12"}],"attributeIndices":[4]}],
		"functionTable":[{},{"nameStrindex":9},{"nameStrindex":10,"filenameStrindex":11}],
		"linkTable":[{},{"traceId":"5B8EFFF798038103D269B633813FC60C","spanId":"eee19b7ec3c1b174"}],
		"stringTable":["","samples","count","cpu","nanoseconds","off_cpu","thread.id","thread.name","profile.frame.type","vfs_read","handle","app.py","route","/cart"],
		"attributeTable":[{},{"keyStrindex":6,"value":{"intValue":"8"}},{"keyStrindex":7,"value":{"stringValue":"worker"}},
			{"keyStrindex":8,"value":{"stringValue":"kernel"}},{"keyStrindex":8,"value":{"stringValue":"cpython"}},{"keyStrindex":12,"value":{"stringValueStrindex":13}}]}}`), "") + "\n"
}

func agentMessage(t testing.TB) *otlp.ProfilesData {
	message := new(otlp.ProfilesData)
	testenv.Must(t, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal([]byte(agent("a", 0, 20)), message))
	return message
}

func sized(messages ...[]byte) (file []byte) {
	for _, m := range messages {
		file = append(binary.BigEndian.AppendUint32(file, uint32(len(m))), m...)
	}
	return file
}

func TestAFleetOfAgents(t *testing.T) {
	p := read(t, []byte(agent("a", 1, 20)+agent("b", 0, 100)+agent("a", 0, 20)))
	main := p.SampleGroups()[0]
	testenv.Equal(t, "main type", main.Name, "samples")
	var tracks []string
	for _, th := range main.Threads {
		proc := th.Process()
		tracks = append(tracks, fmt.Sprintln(proc.Label("host.name"), proc.Label("k8s.ready"), proc.Name(), proc.PID(), th.Name(), th.TID(), profiletest.Weights(p, th)))
	}
	testenv.Equal(t, "tracks", tracks, []string{"a true python3 7 worker 8 map[handle;vfs_read:6]\n", "b true python3 7 worker 8 map[handle;vfs_read:0.6000000000000001]\n"})
	testenv.Equal(t, "ms off the CPU", total(p, "off_cpu"), 90)
	testenv.Equal(t, "notes", fmt.Sprint(slices.Collect(p.Notes())), "[{Rates samples were taken at several rates, and are weighed as if one came every 50000000 nanoseconds}]")

	var times, gaps []int64
	sinceNoon := func(at time.Duration) int64 { return p.Options().Start.Add(at).Sub(noon).Milliseconds() }
	for s := range main.Threads[0].Samples() {
		times = append(times, sinceNoon(s.Time))
		testenv.Equal(t, "labels", fmt.Sprint(slices.Collect(p.Labels(s.Labels))), "[{route /cart 0  false} {span_id eee19b7ec3c1b174 0  false} {trace_id 5b8efff798038103d269b633813fc60c 0  false}]")
		testenv.Equal(t, "a script's address", p.DescribeStack(s.Stack)[0].Library, library.Handle{})
	}
	for at := range main.Threads[0].Gaps() {
		gaps = append(gaps, sinceNoon(at))
	}
	testenv.Equal(t, "times", times, []int64{0, 50, 900, 1000, 1050, 1900})
	testenv.Equal(t, "gaps", gaps, []int64{100, 950, 1100, 1950})

	v := profiletest.View(t, p)
	selected := 0.0
	for _, track := range v.Tracks() {
		if track.Selected {
			selected += v.Categories(track.ThreadIndex)["Kernel"]
		}
	}
	if selected < 6 || selected > 6.61 {
		t.Errorf("the viewer opens on %v samples in the kernel", selected)
	}
}

func TestAFileAsItMayBeSaved(t *testing.T) {
	a, b := agent("a", 0, 20), agent("b", 0, 20)
	want := contents(read(t, []byte(a+b)))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + b)
	testenv.Must(t, err)
	packer, err := zstd.NewWriter(nil)
	testenv.Must(t, err)
	first, second := write(t, read(t, []byte(a))), write(t, read(t, []byte(b)))
	for name, file := range map[string]string{
		"BOM, CRLF and blank lines": "\ufeff\r\n" + strings.ReplaceAll(a+"\n"+b, "\n", "\r\n"),
		"UTF-16":                    utf16,
		"indented":                  strings.NewReplacer("{", "{\n  ", ":", ": ").Replace(a + strings.TrimSpace(b)),
		"among other signals":       `{"resourceLogs":[{}]}` + "\n" + a + `{"resourceSpans":[{}]}` + b,
		"gzip":                      string(profiletest.Gzipped([]byte(a + b))),
		"protobuf with sizes":       string(sized(first, second)),
		"zstd with sizes":           string(sized(packer.EncodeAll([]byte(a), nil), packer.EncodeAll(second, nil))),
	} {
		testenv.Equal(t, name, contents(read(t, []byte(file))), want)
	}
}

func TestMessagesThatRunTogetherAreRefused(t *testing.T) {
	file := slices.Concat(write(t, recording(3)), encode(t, agentMessage(t)))
	_, err := otlpconv.Read(bytes.NewReader(file), otlpconv.Options{})
	testenv.ErrorHas(t, err, "several messages")
}

func TestACutFileKeepsItsWholeMessages(t *testing.T) {
	line, message := agent("a", 0, 20), encode(t, agentMessage(t))
	for _, one := range [][]byte{[]byte(strings.TrimSpace(line)), sized(message)} {
		for n := 1; n < len(one); n += 7 {
			p, err := otlpconv.Read(bytes.NewReader(slices.Concat(one, one[:n])), otlpconv.Options{})
			testenv.ErrorHas(t, err, "after message 1", "cut short")
			testenv.Equal(t, "samples", total(p, "samples"), 3)
		}
	}
	for n := 20; n < len(message); n++ {
		p, err := otlpconv.Read(bytes.NewReader(message[:n]), otlpconv.Options{})
		testenv.ErrorHas(t, err, "cut short")
		testenv.Equal(t, "profile", p, nil)
	}
}

func TestSnapshotsThatAreAddedUpHaveANote(t *testing.T) {
	earlier, later := recording(0), recording(0)
	later.SetOptions(profile.Options{Start: noon.Add(time.Minute)})
	p := read(t, sized(write(t, earlier), write(t, later)))
	if notes := fmt.Sprint(slices.Collect(p.Notes())); !strings.Contains(notes, "inuse_space from different times are added up") || !p.Options().NoTimeAxis {
		t.Errorf("the notes are %s, and the options %+v", notes, p.Options())
	}
}

// The eBPF profiler gives a binary's name without its directory, and addresses as they were linked.
func TestAnAgentsBinaryIsFoundByItsBuildID(t *testing.T) {
	testenv.Linux(t)
	testenv.Tool(t, "ld.lld")
	source := filepath.Join(t.TempDir(), "a.c")
	testenv.Must(t, os.WriteFile(source, []byte("int work(void) { return 0; }\nint main(void) { return work(); }\n"), 0o600))
	for _, linking := range []string{"-pie", "-no-pie", "-fuse-ld=lld"} { // only with the first are addresses offsets too
		path := testenv.Compile(t, "gcc", "agent", "-fPIE", linking, "-Wl,--build-id", source)
		info, err := library.FromFile(path)
		testenv.Must(t, err)
		file, err := elf.Open(path)
		testenv.Must(t, err)
		defer file.Close()
		work := testenv.Symbol(t, path, "work")
		code := file.Progs[slices.IndexFunc(file.Progs, func(s *elf.Prog) bool { return s.Flags&elf.PF_X != 0 })]
		where := debuginfo.Options{SymbolDirs: []string{filepath.Dir(path)}}
		for buildID, want := range map[string]string{info.CodeID.String(): "work", "00ff": "0x"} {
			p, err := otlpconv.Read(strings.NewReader(fmt.Sprintf(`{"resourceProfiles":[{"scopeProfiles":[{"profiles":[{"samples":[{"stackIndex":1,"values":[1]}]}]}]}],
				"dictionary":{"stringTable":["",%q,"process.executable.build_id.gnu"],"attributeTable":[{},{"keyStrindex":2,"value":{"stringValue":%q}}],
				"mappingTable":[{},{"memoryStart":%d,"memoryLimit":%d,"fileOffset":%d,"filenameStrindex":1,"attributeIndices":[1]}],
				"locationTable":[{},{"mappingIndex":1,"address":%d}],"stackTable":[{},{"locationIndices":[1]}]}}`,
				info.Name, buildID, code.Vaddr, code.Vaddr+code.Memsz, code.Off, work.Value+1)), otlpconv.Options{Symbols: &where})
			testenv.Must(t, err)
			for lib, info := range p.Libraries() {
				testenv.Equal(t, "the path as it was recorded", info.Path, "agent")
				if r, err := debuginfo.Open(info, where); err == nil {
					testenv.Must(t, p.Symbolicate(lib, r))
					r.Close()
				}
			}
			if got := fmt.Sprint(profiletest.Weights(p)); !strings.HasPrefix(got, "map["+want) {
				t.Errorf("%s with the id %s: got %s, want %s", linking, buildID, got, want)
			}
		}
	}
}

func TestOtherFormatsAreNotRecognised(t *testing.T) {
	var text bytes.Buffer
	testenv.Must(t, runtimepprof.Lookup("goroutine").WriteTo(&text, 1))
	for _, file := range []string{
		"", text.String(), "main;work 3\n", strings.Repeat("\n", 100) + "main 1\n", `{"meta":{}}`, strings.Repeat("\x12\x00", 50), "\x00\x00\x00\x00\x00\x00\x00\x03",
		"\x0a\x04\x08\x01\x10\x02", "\x12\x08\x0a\x02\x01\x02\x12\x02\x05\x06", // pprof, starting with a type and with a sample
	} {
		if otlpconv.Is([]byte(file)) {
			t.Errorf("%.40q is recognised", file)
		}
	}
}

func nested(content []byte, fields ...protowire.Number) []byte {
	for _, field := range slices.Backward(fields) {
		content = protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), content)
	}
	return content
}

func TestBadInput(t *testing.T) {
	changed := func(change func(*otlp.ProfilesDictionary, *otlp.Sample)) []byte {
		m := agentMessage(t)
		change(m.Dictionary, m.ResourceProfiles[0].ScopeProfiles[0].Profiles[1].Samples[0])
		return encode(t, m)
	}
	for want, file := range map[string][]byte{
		"it is empty":                   nil,
		"does not hold OpenTelemetry":   []byte("hello"),
		"it has no profiles":            []byte(`{"resourceProfiles":[]}`),
		"has no dictionary":             []byte(`{"resourceProfiles":[{}]}`),
		"before OTLP 1.10":              []byte(strings.ReplaceAll(agent("a", 0, 20), `"samples":`, `"sample":`)),
		"in a version before OTLP 1.10": nested([]byte{1}, 1, 2, 2, 2, 3), // where a sample's attributes were
		"refers to stack 9":             changed(func(_ *otlp.ProfilesDictionary, s *otlp.Sample) { s.StackIndex = 9 }),
		"refers to string -1":           changed(func(d *otlp.ProfilesDictionary, _ *otlp.Sample) { d.FunctionTable[1].NameStrindex = -1 }),
		"2 values for 3 timestamps":     changed(func(_ *otlp.ProfilesDictionary, s *otlp.Sample) { s.Values = []int64{1, 2} }),
		"neither values nor timestamps": changed(func(_ *otlp.ProfilesDictionary, s *otlp.Sample) { s.TimestampsUnixNano = nil }),
		"after the year":                changed(func(_ *otlp.ProfilesDictionary, s *otlp.Sample) { s.TimestampsUnixNano[0] = 1 << 63 }),
		"limit of 4096 attributes":      changed(func(_ *otlp.ProfilesDictionary, s *otlp.Sample) { s.AttributeIndices = slices.Repeat([]int32{5}, 4097) }),
		"limit of 8388608 samples":      nested(bytes.Repeat([]byte{0x12, 0}, 1<<23), 1, 2, 2),
		"16777216 values":               []byte(`{"dictionary":{"stringTable":[` + strings.Repeat(`0,`, 1<<24+1) + `0]}}`),
		"nested deeper":                 nested(nil, append([]protowire.Number{2, 6, 2}, slices.Repeat([]protowire.Number{5, 1}, 40)...)...),
		"a stack has 4000001 frames": changed(func(d *otlp.ProfilesDictionary, _ *otlp.Sample) {
			d.LocationTable[1].Lines = slices.Repeat(d.LocationTable[1].Lines, 2000)
			d.StackTable[1].LocationIndices = append(slices.Repeat([]int32{1}, 2000), 2)
		}),
	} {
		p, err := otlpconv.Read(bytes.NewReader(file), otlpconv.Options{})
		testenv.ErrorHas(t, err, want)
		testenv.Equal(t, want, p, nil)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(agent("a", 0, 20)))
	f.Add(write(f, recording(8)))
	f.Add(sized(encode(f, agentMessage(f)), write(f, recording(2))))
	f.Fuzz(func(t *testing.T, file []byte) {
		if p, _ := otlpconv.Read(bytes.NewReader(file), otlpconv.Options{}); p != nil {
			profiletest.JSON(t, p)
			read(t, write(t, p))
		}
	})
}

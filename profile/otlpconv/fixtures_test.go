package otlpconv_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	otlp "go.opentelemetry.io/proto/slim/otlp/profiles/v1development"
	"google.golang.org/protobuf/proto"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/otlpconv"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// recording has samples of two threads with CPU time and labels, and allocations without a time axis.
func recording(samples int) *profile.Profile {
	p := profile.New(profile.Options{Start: noon, Interval: 10 * time.Millisecond})
	buildID, _ := library.ParseCodeID("0123456789abcdef0123456789abcdef01234567")
	program := p.InternLibrary(library.LibraryInfo{Name: "server", Path: "/no/such/server", CodeID: buildID})
	kernel := p.InternLibrary(library.LibraryInfo{Name: "[kernel.kallsyms]"})
	proc := p.AddProcess("server", 40, 0)
	proc.SetExecutable(program)
	proc.SetLabel(library.LanguageLabel, "rust")
	main := p.InternFrame(profile.FrameInfo{Function: "main", File: "main.rs", Line: 3, Library: program, Address: 0x100})
	inlined := p.InternFrame(profile.FrameInfo{Function: "parse", File: "parse.rs", Line: 9, InlineDepth: 1, Library: program, Address: 0x100})
	read := p.InternFrame(profile.FrameInfo{Function: "vfs_read", Library: kernel, Address: 0x40})
	stacks := []profile.Stack{proc.InternStack([]frame.Frame{main, inlined}), proc.InternStack([]frame.Frame{main, read}), {}}
	sets := []profile.LabelSet{
		{},
		p.InternLabels(profile.Label{Key: "route", Text: "/cart"}, profile.Label{Key: "size", Number: 64, Unit: "By"}, profile.Label{Key: "tag", Text: "a"}, profile.Label{Key: "tag", Text: "b"}),
		p.InternLabels(profile.Label{Key: "trace_id", Text: "0102030405060708090a0b0c0d0e0f10"}, profile.Label{Key: "span_id", Text: "a1a2a3a4a5a6a7a8"}),
		p.InternLabels(profile.Label{Key: "route", Text: ""}, profile.Label{Key: "retries", Numeric: true}),
	}
	threads := []*profile.Thread{proc.AddThread("main", 40, 0), proc.AddThread("worker", 41, 0)}
	for i := range samples {
		threads[i%5%2].AddLabeledSample(time.Duration(i)*10*time.Millisecond, stacks[i%3], 9*time.Millisecond, 1, sets[i%4])
	}
	heap := p.AddProcess("cache", 50, 0)
	heap.SetSampleType(profile.SampleType{Name: "inuse_space", Unit: "bytes"})
	heap.SetUntimed()
	th := heap.AddThread("cache", 50, 0)
	th.AddWeightedSample(0, stacks[0], 0, 1000)
	th.AddWeightedSample(0, stacks[0], 0, -24)
	return p
}

// contents has each weight by all that there is to it. CPU time counts as the type that it becomes.
func contents(p *profile.Profile) map[string]float64 {
	found := map[string]float64{}
	for th := range p.Threads() {
		proc := th.Process()
		for s := range th.Samples() {
			key := fmt.Sprint(proc.Name(), proc.PID(), proc.Label(library.LanguageLabel), th.Name(), th.TID(), slices.Collect(p.Labels(s.Labels)))
			for _, f := range p.DescribeStack(s.Stack) {
				key += fmt.Sprint(";", f.Function, f.File, f.Line, f.InlineDepth, f.Module, f.Address)
			}
			if !proc.IsUntimed() {
				key += fmt.Sprint(" at ", p.Options().Start.Add(s.Time).UnixNano())
			}
			found[th.SampleType().Name+" "+key] += s.Weight
			if s.CPU > 0 {
				found["cpu "+key] += s.CPU.Seconds() * 1000
			}
		}
	}
	return found
}

func write(t testing.TB, p *profile.Profile) []byte {
	t.Helper()
	var out bytes.Buffer
	testenv.Must(t, otlpconv.Write(&out, p))
	return out.Bytes()
}

func read(t testing.TB, file []byte) *profile.Profile {
	t.Helper()
	if !bytes.HasPrefix(file, []byte("\x1f\x8b")) && !otlpconv.Is(file[:min(len(file), 64<<10)]) {
		t.Fatalf("it is not recognised: %.80q", file)
	}
	p, err := otlpconv.Read(bytes.NewReader(file), otlpconv.Options{})
	testenv.Must(t, err)
	testenv.Must(t, p.Err())
	return p
}

func decode(t testing.TB, file []byte) *otlp.ProfilesData {
	t.Helper()
	message := new(otlp.ProfilesData)
	testenv.Must(t, proto.Unmarshal(file, message))
	return message
}

func encode(t testing.TB, message proto.Message) []byte {
	t.Helper()
	file, err := proto.Marshal(message)
	testenv.Must(t, err)
	return file
}

func total(p *profile.Profile, sampleType string) (sum float64) {
	for _, th := range profiletest.Threads(p) {
		for s := range th.Samples() {
			if th.SampleType().Name == sampleType {
				sum += s.Weight
			}
		}
	}
	return sum
}

package profile_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

func TestABadFrameCostsOnlyItself(t *testing.T) {
	other := newFixture()
	foreignLib, foreignCategory := other.InternLibrary(library.LibraryInfo{Name: "x"}), other.InternCategory("x", profile.Red)
	for name, bad := range map[string]func(fixture) frame.Frame{
		"zero":                           func(fixture) frame.Frame { return frame.Frame{} },
		"zero string":                    func(fixture) frame.Frame { return frame.Label(profile.StringHandle{}) },
		"zero library":                   func(fixture) frame.Frame { return frame.RelativeAddressFromReturnAddress(library.Handle{}, 5) },
		"foreign string":                 func(fixture) frame.Frame { return other.label("root") },
		"foreign library":                func(fixture) frame.Frame { return frame.RelativeAddressFromInstructionPointer(foreignLib, 5) },
		"foreign frame":                  func(fixture) frame.Frame { return other.InternFrame(profile.FrameInfo{Function: "f", Line: 1}) },
		"foreign category":               func(f fixture) frame.Frame { return f.label("x").WithCategory(foreignCategory) },
		"foreign category of an address": func(fixture) frame.Frame { return frame.InstructionPointer(5).WithCategory(foreignCategory) },
		"foreign label in our category": func(f fixture) frame.Frame {
			return other.label("root").WithCategory(f.InternCategory("x", profile.Red)).WithCategory(profile.Category{})
		},
		"address of 2^31": func(f fixture) frame.Frame {
			return frame.RelativeAddressFromInstructionPointer(f.InternLibrary(library.LibraryInfo{}), 1<<31)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture()
			f.sample(3, f.label("root"), bad(f), f.label("leaf"))
			testenv.Equal(t, "stacks", profiletest.Weights(f.Profile), weights{"root;<invalid frame>;leaf": 3})
			testenv.ErrorHas(t, f.Err(), "InternStack", "3 misuses")
			profiletest.MisusedJSON(t, f.Profile)
		})
	}
}

func TestMisuseIsReported(t *testing.T) {
	other := newFixture()
	foreignLib := other.InternLibrary(library.LibraryInfo{Name: "x"})
	schemaWith := func(fields ...profile.Field) profile.MarkerSchema {
		return profile.MarkerSchema{Name: "s", Fields: fields}
	}
	count := profile.Field{Key: "n", Format: profile.FormatInteger}
	markerWith := func(field profile.Field, values ...profile.Value) func(fixture) {
		return func(f fixture) {
			f.th.AddMarker(profile.Marker{Name: "m", Type: f.InternMarkerType(schemaWith(field))}, values...)
		}
	}
	schema := func(s profile.MarkerSchema) func(fixture) { return func(f fixture) { f.InternMarkerType(s) } }
	table := profile.Field{Key: "t", Format: profile.FormatTable, Columns: []profile.TableColumn{{}, {}}}

	for want, misuse := range map[string]func(fixture){
		"AddSample: stack 1 belongs to another profile": func(f fixture) { f.th.AddSample(0, other.stack("a"), 0) },
		"AddSample: the CPU time -1ms":                  func(f fixture) { f.th.AddSample(0, profile.Stack{}, -ms) },
		"AddWeightedSample: the weight +Inf":            func(f fixture) { f.th.AddWeightedSample(0, profile.Stack{}, 0, math.Inf(1)) },
		`SetWeightType: "stone"`:                        func(f fixture) { f.th.SetWeightType("stone") },
		"AddSpan: the end 0s is before the start 1ms":   func(f fixture) { f.th.AddSpan(ms, 0, profile.Stack{}) },
		"AddSpan: thread \"main\" is weighed in bytes":  func(f fixture) { f.th.SetWeightType(profile.WeightBytes); f.th.AddSpan(0, ms, profile.Stack{}) },
		"ExtendStack: stack 1 belongs":                  func(f fixture) { f.proc.ExtendStack(other.stack("a"), f.label("b")) },
		"AddAllocation: stack 1 belongs":                func(f fixture) { f.th.AddAllocation(0, other.stack("a"), 1) },
		"Thread.SetEnd: the end -1ms":                   func(f fixture) { f.th.SetEnd(-ms) },
		"an instant with an end of its own":             func(f fixture) { f.th.AddTextMarker("m", profile.Timing{Start: ms, End: 5 * ms}, "") },
		`a label refers to "typo"`:                      schema(profile.MarkerSchema{Name: "s", Fields: []profile.Field{{Key: "n"}}, TableLabel: "{marker.data.n ? 'a' : 'b'} {marker.data.typo}"}),
		"SetOptions: the interval -1ms":                 func(f fixture) { f.SetOptions(profile.Options{Interval: -ms}) },
		"SetVisibility: 9":                              func(f fixture) { f.th.SetVisibility(9) },
		"SetTimeRange: the end":                         func(f fixture) { f.SetTimeRange(1, 0) },
		"Merge: the other profile is nil, or this one":  func(f fixture) { f.Merge(f.Profile) },
		"AddLibrary: the range 0x0-0x0 is empty":        func(f fixture) { f.proc.AddLibrary(library.LibraryInfo{}) },
		"RemoveLibMapping: the range 0x2-0x1 is empty":  func(f fixture) { f.proc.RemoveLibMapping(library.Range{Start: 2, End: 1}) },
		"AddLibMapping: library 0 belongs":              func(f fixture) { f.proc.AddLibMapping(foreignLib, library.Range{End: 1}, 0) },
		"AddKernelLibrary: the range 0x0-0x80000001":    func(f fixture) { f.AddKernelLibrary(library.LibraryInfo{AVMARange: library.Range{End: 1<<31 + 1}}) },
		"starts below its base 0x5":                     func(f fixture) { f.proc.AddLibrary(library.LibraryInfo{BaseAVMA: 5, AVMARange: library.Range{End: 9}}) },
		"from relative address 0x7fffffff on, passes 2^31": func(f fixture) {
			f.proc.AddLibMapping(f.InternLibrary(library.LibraryInfo{}), library.Range{End: 2}, 1<<31-1)
		},
		"Symbolicate: the library is the zero value": func(f fixture) { f.Symbolicate(library.Handle{}, nil) },
		`"pink" is not one of the colours`:           func(f fixture) { f.InternCategory("c", "pink") },
		"at most 256 categories": func(f fixture) {
			for i := range 256 {
				f.sample(1, f.label("a").WithCategory(f.InternCategory(fmt.Sprint(i), profile.Red)))
			}
		},
		"InternFrame: function \"f\": Line -1":    func(f fixture) { f.InternFrame(profile.FrameInfo{Function: "f", Line: -1}) },
		"has the address 0x5 or a symbol, but no": func(f fixture) { f.InternFrame(profile.FrameInfo{Function: "f", Address: 5}) },
		"InlineDepth 3, where the frames before it allow 0": func(f fixture) {
			f.sample(1, f.InternFrame(profile.FrameInfo{Function: "f", InlineDepth: 3}))
		},
		"DescribeFrame: an absolute address":        func(f fixture) { f.DescribeFrame(frame.InstructionPointer(1)) },
		`field "n" takes a finite Number, not "x"`:  markerWith(count, profile.Text("x")),
		`takes a finite Number, not "NaN"`:          markerWith(count, profile.Number(math.NaN())),
		`takes a whole Number, not "1.5"`:           markerWith(count, profile.Number(1.5)),
		"has 2 values, but its Type has 1 fields":   markerWith(count, profile.Number(1), profile.Number(2)),
		"takes a Duration":                          markerWith(profile.Field{Key: "d", Format: profile.FormatSeconds}, profile.Number(1)),
		"Interned with a string of this profile":    markerWith(profile.Field{Key: "s", Format: profile.FormatURL}, profile.Interned(other.InternString("x"))),
		"takes a List of Text":                      markerWith(profile.Field{Key: "l", Format: profile.FormatList}, profile.List(profile.Number(1))),
		"a value for every column":                  markerWith(table, profile.List(profile.List(profile.Text("x")))),
		"has 1 values, but its Type has 0":          func(f fixture) { f.th.AddMarker(profile.Marker{}, profile.Number(1)) },
		"marker type 0 belongs to another":          func(f fixture) { f.th.AddMarker(profile.Marker{Type: other.InternMarkerType(schemaWith())}) },
		"ends at 0s, before its start at 1ms":       func(f fixture) { f.th.AddTextMarker("m", profile.Interval(ms, 0), "") },
		`keeps the marker name "CompositorScreensh`: func(f fixture) { f.th.AddTextMarker("CompositorScreenshot", profile.Instant(0), "") },
		"ends at 1ms, before its start at 2ms": func(f fixture) {
			f.th.AddTextMarker("m", profile.IntervalStart(2*ms), "")
			f.th.AddTextMarker("m", profile.IntervalEnd(ms), "")
		},
		"7 is not a Phase":                   func(f fixture) { f.th.AddMarker(profile.Marker{Timing: profile.Timing{Phase: 7}}) },
		"keeps for Firefox":                  schema(profile.MarkerSchema{Name: "Network"}),
		`cannot have the key "type"`:         schema(schemaWith(profile.Field{Key: "type", Format: profile.FormatString})),
		`two fields have the key "n"`:        schema(schemaWith(count, count)),
		`"prose" is not a Format`:            schema(schemaWith(profile.Field{Key: "k", Format: "prose"})),
		"a table needs Columns":              schema(schemaWith(profile.Field{Key: "k", Format: profile.FormatTable})),
		"more than the limit of 256":         schema(schemaWith(slices.Repeat([]profile.Field{count}, 257)...)),
		`"k" is not that of a numeric field`: schema(profile.MarkerSchema{Name: "s", Graphs: []profile.Graph{{Key: "k"}}}),
		"a different schema has that name":   func(f fixture) { f.InternMarkerType(schemaWith()); f.InternMarkerType(schemaWith(count)) },
		`AddCounter: counter "c": "brown"`:   func(f fixture) { f.proc.AddCounter(profile.CounterInfo{Name: "c", Color: "brown"}) },
		"the change NaN":                     func(f fixture) { f.proc.AddCounter(profile.MemoryCounter("c")).AddSample(0, math.NaN(), 0) },
		`AddInfo: "l" takes Text`:            func(f fixture) { f.AddInfo(profile.Info{Label: "l", Value: profile.Number(1)}) },
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture()
			misuse(f)
			testenv.ErrorHas(t, f.Err(), want, "(1 misuse)")
			if _, err := f.WriteTo(io.Discard); !errors.Is(err, profile.ErrMisuse) {
				t.Errorf("WriteTo returned %v", err)
			}
			profiletest.MisusedJSON(t, f.Profile)
		})
	}
}

func TestMisuseKeepsTheRestOfTheItem(t *testing.T) {
	f, foreign := newFixture(), newFixture().stack("a")
	f.th.AddSample(ms, foreign, 2*ms)
	testenv.Equal(t, "samples", slices.Collect(f.th.Samples()), []profile.Sample{{Time: ms, CPU: 2 * ms, Weight: 1}})
	testenv.Equal(t, "extended", profiletest.Folded(f.Profile, f.proc.ExtendStack(foreign, f.label("b"))), "<invalid frame>;b")

	kind := f.InternMarkerType(profile.MarkerSchema{Name: "s", Fields: []profile.Field{{Key: "a", Format: profile.FormatBytes}, {Key: "b", Format: profile.FormatURL}}})
	f.th.AddMarker(profile.Marker{Name: "m", Type: kind}, profile.Text("wrong"), profile.Text("right"))
	testenv.Equal(t, "markers", markersOf(f.th), []string{"m 0 0s-0s [ right]"})
	testenv.ErrorHas(t, f.Err(), "AddSample", "3 misuses")
}

func markersOf(th *profile.Thread) (markers []string) {
	for m, values := range th.Markers() {
		markers = append(markers, fmt.Sprintf("%s %d %v-%v %v", m.Name, m.Timing.Phase, m.Timing.Start, m.Timing.End, values))
	}
	return markers
}

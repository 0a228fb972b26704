package profile_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

// A generator uses every feature at random, without misuse. It draws from few
// values, so that things which are made in different ways often come out alike.
type generator struct {
	*rand.Rand
	p          *profile.Profile
	threads    []*profile.Thread
	counters   []*profile.Counter
	libraries  []library.Handle
	categories []profile.Category
	kind       profile.MarkerType
	now        time.Duration // only for markers that must be in order
}

// randomProfile calls pause, if not nil, now and then. Every third is arranged.
func randomProfile(seed uint64, pause func(*profile.Profile)) *profile.Profile {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), categories: []profile.Category{{}}}
	g.p = profile.New(profile.Options{
		Product: g.text(), Start: time.Unix(1_700_000_000, g.Int64N(1e9)), Interval: time.Duration(g.IntN(3)) * 333_333,
		OS: g.text(), CommandLine: g.text(), SymbolicateLater: g.coin(), TimelineInBytes: g.coin(), KeepThreadOrder: g.coin(),
		NoTimeAxis: g.IntN(8) == 0,
	})
	g.kind = g.p.InternMarkerType(profile.MarkerSchema{
		Name: "kind\xff", Description: g.text(), TableLabel: g.text(), ColorField: "s", StackBased: g.coin(),
		Display: []profile.MarkerLocation{profile.InTimeline}, Graphs: []profile.Graph{{Key: "n", Color: profile.GraphInk}},
		Fields: []profile.Field{
			{Key: "s", Format: profile.FormatString, Hidden: true}, {Key: "u", Format: profile.FormatUniqueString}, {Key: "n", Format: profile.FormatDecimal},
			{Key: "d", Format: profile.FormatMicroseconds}, {Key: "p", Format: profile.FormatPID}, {Key: "l", Format: profile.FormatList},
			{Key: "t", Format: profile.FormatTable, Columns: []profile.TableColumn{{Label: g.text()}, {Format: profile.FormatTime}}},
		},
	})
	g.addProcess()
	g.addLibrary()
	for step := range 20 + g.IntN(200) {
		g.step()
		if pause != nil && step%16 == 0 {
			pause(g.p)
		}
	}
	if seed%3 == 2 {
		g.p.Arrange(profile.ArrangeOptions{KeepTracks: g.IntN(4) == 0})
	}
	return g.p
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) coin() bool              { return g.IntN(2) == 0 }
func (g *generator) thread() *profile.Thread { return pick(g, g.threads...) }
func (g *generator) time() time.Duration     { return time.Duration(g.IntN(40)-5) * pick(g, ms, 999_999) }
func (g *generator) address() uint32         { return pick[uint32](g, 0, 0x1000, 0x1001, 0x1100, 0x9000) }

func (g *generator) text() string {
	return pick(g, "", "a", "b", "Other", "lib0", "0x9000", "\xff", "\xfe", "\ufffd", "<\"\\\n\u2028😀>")
}

func (g *generator) addProcess() {
	proc := g.p.AddProcess(g.text(), g.IntN(3), -10*ms)
	g.threads = append(g.threads, proc.AddThread(g.text(), g.IntN(3), -10*ms))
}

func (g *generator) addLibrary() {
	info := mappedLibrary(fmt.Sprint("lib", g.IntN(2)), pick[uint64](g, 0, 0x1_0000), pick(g, nil, []string{"a", "_Z1bv"})...)
	info.Path = g.text()
	info.DebugID, info.CodeID = library.IDsFromBuildID([]byte(g.text()))
	g.libraries = append(g.libraries, pick(g, g.p.AddKernelLibrary, g.thread().Process().AddLibrary)(info))
}

func (g *generator) stack() profile.Stack {
	var frames []frame.Frame
	for range g.IntN(5) {
		info := profile.FrameInfo{Function: g.text()}
		if g.coin() {
			info.File, info.Module, info.Line, info.Column, info.StartLine, info.JS = g.text(), g.text(), g.IntN(2), g.IntN(2), g.IntN(2), g.coin()
			info.StartFile = pick(g, "", "", g.text())
			info.InlineDepth, info.RelevantForJS, info.StartColumn = g.IntN(min(len(frames), 1)+1), g.coin(), g.IntN(2)
		}
		if g.coin() {
			info.Library, info.Address = pick(g, g.libraries...), g.address()
			info.Symbol = pick(g, symtab.Symbol{}, symtab.Symbol{Address: 0x1000, Size: 0x100, Name: "a"})
		}
		f := pick(g, g.p.InternFrame(info), frame.Label(g.p.InternString(g.text())), frame.InstructionPointer(uint64(g.address())),
			frame.RelativeAddressFromInstructionPointer(pick(g, g.libraries...), g.address()))
		frames = append(frames, f.WithCategory(pick(g, g.categories...)))
	}
	return g.thread().Process().InternStack(frames)
}

func (g *generator) labels() profile.LabelSet {
	labels := []profile.Label{{Key: g.text(), Text: g.text()}, {Key: g.text(), Number: pick[int64](g, 0, -1, 1<<62+1), Unit: g.text(), Numeric: true}}
	return g.p.InternLabels(labels[:g.IntN(3)]...)
}

func (g *generator) step() {
	p, th := g.p, g.thread()
	proc := th.Process()
	switch g.IntN(34) {
	case 0:
		g.addProcess()
	case 1:
		g.threads = append(g.threads, proc.AddThread(g.text(), g.IntN(3), -10*ms))
	case 2:
		g.addLibrary()
	case 3:
		c := p.InternCategory(g.text(), pick(g, profile.Grey, profile.Red))
		g.categories = append(g.categories, c, p.InternSubcategory(c, g.text()))
	case 4:
		p.SetLibraryCategory(pick(g, g.libraries...), pick(g, g.categories...))
	case 5:
		chain := []symtab.Location{{Function: "outer", File: g.text(), Line: 3}, {Function: g.text(), StartLine: 1}, {Function: "b"}}
		p.Symbolicate(pick(g, g.libraries...), resolverOf(map[uint32]symtab.Resolution{g.address(): {Locations: chain[:g.IntN(4)]}}, new([]uint32)))
	case 6:
		pick(g, proc.SetEnd, th.SetEnd)(50 * ms)
	case 7:
		proc.SetLabel(g.text(), g.text())
	case 8:
		th.SetVisibility(profile.Visibility(g.IntN(3)))
	case 9:
		p.AddInfo(pick(g, profile.Info{Section: g.text(), Label: g.text(), Value: profile.Text(g.text())},
			profile.Info{Format: profile.FormatNanoseconds, Value: profile.Duration(g.time())}))
	case 10:
		p.SetSource(g.text(), g.text())
	case 11:
		custom := func(name string) profile.CounterInfo {
			return profile.CounterInfo{Name: name, Unit: g.text(), Rate: g.coin()}
		}
		g.counters = append(g.counters, proc.AddCounter(pick(g, profile.MemoryCounter, profile.BandwidthCounter, profile.PowerCounter, custom)(g.text())))
	case 12, 13:
		if len(g.counters) > 0 {
			pick(g, g.counters...).AddSample(g.time(), pick(g, 0, -3, g.NormFloat64()), g.IntN(2))
		}
	case 14:
		th.AddAllocationAt(g.time(), g.stack(), g.Int64N(200)-100, pick[uint64](g, 0, 16, 32))
	case 15:
		start := g.time()
		th.AddLabeledSpan(start, start+time.Duration(g.IntN(5))*ms, g.stack(), g.labels())
	case 16:
		th.AddTextMarker("text", profile.Instant(g.time()), g.text())
	case 17, 18:
		g.now += ms
		text := func() profile.Value { return profile.Text(g.text()) }
		values := []profile.Value{
			text(), text(), profile.Number(g.NormFloat64() * pick(g, 1, 1e-30, 1e30)), profile.Duration(g.time()), profile.Number(g.IntN(3)),
			profile.List(text(), text()), profile.List(profile.List(text(), profile.Duration(g.time()))),
		}
		values[g.IntN(len(values))] = profile.Value{}
		timing := pick(g, profile.Interval(g.now, g.now+3), profile.IntervalStart(g.now), profile.IntervalEnd(g.now))
		th.AddMarker(profile.Marker{Name: g.text(), Timing: timing, Type: g.kind, Stack: g.stack(), Category: pick(g, g.categories...)}, values...)
	case 19:
		th.AddWeightedSample(g.time(), g.stack(), 0, pick(g, 0, g.NormFloat64()))
	case 20:
		th.AddIdleSample(g.time())
	case 21:
		th.AddLabeledSample(g.time(), g.stack(), 0, pick(g, 1.0, 1, 3), g.labels())
	case 22:
		th.AddGap(g.time())
	case 23:
		if len(g.counters) > 0 {
			pick(g, g.counters...).AddLevel(g.time(), float64(g.IntN(3)))
		}
	case 24:
		pick(g, proc.SetID, th.SetID, proc.SetCommandLine)(g.text())
	case 25:
		kind := pick(g, profile.SampleType{Name: g.text(), Unit: "count"}, profile.SampleType{Name: "cpu", Unit: "nanoseconds"})
		th.SetSampleType(kind)
		p.SetPeriod(kind, profile.Period{Amount: g.Int64N(2) * 1e6, Type: profile.SampleType{Name: "wall", Unit: "nanoseconds"}})
	case 26:
		lib := pick(g, g.libraries...)
		proc.SetExecutable(lib)
		p.AddPlacement(profile.Placement{Library: lib, Range: library.Range{Start: 1<<63 + 1, End: 1<<63 + 9}, Base: g.Uint64(), BuildID: g.text()})
	case 27:
		if g.IntN(8) == 0 && !p.Options().NoTimeAxis {
			p.SetTimeRange(-10*ms, 50*ms)
			p.SetSections([]profile.Section{{Number: 1, Start: -10 * ms, End: 10 * ms}, {Number: 2, Start: 20 * ms, End: 50 * ms}})
		}
	case 28:
		for i := range pick(g, 0, 0, 0, 50) {
			if g.coin() {
				proc = p.AddProcess(g.text(), i, -10*ms)
			}
			short := proc.AddThread(g.text(), i, -10*ms)
			short.AddSample(g.time(), g.stack(), 0)
			g.threads = append(g.threads, short)
		}
	default:
		th.AddSample(g.time(), g.stack(), time.Duration(g.IntN(3))*pick(g, 1, time.Microsecond))
	}
}

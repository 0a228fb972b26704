package traceconv_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/traceconv"
)

const here = "github.com/fxprof/fxprof/profile/traceconv_test."

func traced(t testing.TB, work func()) []byte {
	var out bytes.Buffer
	testenv.Must(t, trace.Start(&out))
	work()
	trace.Stop()
	return out.Bytes()
}

func read(t *testing.T, file []byte, options traceconv.Options) *profile.Profile {
	t.Helper()
	p, err := traceconv.Read(bytes.NewReader(file), options)
	testenv.Must(t, err)
	return p
}

// track returns the index of a group's track in the program, or in goroutine time.
func track(t *testing.T, p *profile.Profile, name string, pid int) int {
	t.Helper()
	i := slices.IndexFunc(profiletest.Threads(p), func(th *profile.Thread) bool { return th.Name() == name && th.Process().PID() == pid })
	if i < 0 {
		t.Fatalf("there is no track %q", name)
	}
	return i
}

// inViewer returns the index that the viewer has for a thread, as the file has the busiest first.
func inViewer(v *profiletest.Viewer, p *profile.Profile, thread int) int {
	tid := fmt.Sprint(profiletest.Threads(p)[thread].TID())
	return slices.IndexFunc(v.Tracks(), func(t profiletest.Track) bool { return strings.Trim(string(t.TID), `"`) == tid })
}

var kept []byte

func handler(ctx context.Context, done chan<- struct{}) {
	trace.WithRegion(ctx, "think", func() { time.Sleep(300 * time.Millisecond) })
	trace.WithRegion(ctx, "compute", func() { profiletest.Spin(400 * time.Millisecond) })
	trace.Log(ctx, "status", "<ok>")
	kept = make([]byte, 50<<20)
	runtime.GC()
	close(done)
}

func TestATimeline(t *testing.T) {
	var cpu bytes.Buffer
	before := time.Now()
	p := read(t, traced(t, func() {
		testenv.Must(t, pprof.StartCPUProfile(&cpu))
		defer pprof.StopCPUProfile()
		ctx, task := trace.NewTask(context.Background(), "request")
		defer task.End()
		done := make(chan struct{})
		go handler(ctx, done)
		<-done
	}), traceconv.Options{})
	if start := p.Options().Start; start.Before(before.Add(-time.Second)) || start.After(time.Now()) {
		t.Errorf("it starts at %v, not soon after %v", start, before)
	}

	const spin = "github.com/fxprof/fxprof/internal/test/profiletest.Spin"
	own := track(t, p, here+"handler", 1)
	v := profiletest.View(t, p)
	want := testenv.PprofTop(t, profiletest.Save(t, cpu.Bytes()), "-sample_index=samples")[spin]
	if got := v.FunctionsWithPrefix(inViewer(v, p, own), spin)[spin]; got != (profiletest.Counts{Self: want[0], Total: want[1]}) || want[1] == 0 {
		t.Errorf("Spin has %v, and in pprof %v", got, want)
	}
	markers := map[string]profiletest.Marker{}
	for _, i := range []int{0, own, track(t, p, "testing.tRunner", 1)} {
		for _, m := range v.Markers(inViewer(v, p, i)) {
			if m.Duration >= markers[m.Name].Duration {
				markers[m.Name] = m
			}
		}
	}
	for name, shortest := range map[string]float64{"request": 700, "think": 300, "sleep": 290, "compute": 400, "chan receive": 690, "GC": 1e-6, "Stop the world": 1e-6, "status": 0} {
		if m, ok := markers[name]; !ok || m.Duration < shortest || !m.HasStack && name != "GC" {
			t.Errorf("the marker %q is %+v, want one of %v ms with a stack", name, m, shortest)
		}
	}
	testenv.Equal(t, "log", markers["status"].Label, "<ok>")
	compute := markers["compute"]
	viewersZero, _ := p.TimeRange()
	for s := range profiletest.Threads(p)[own].Samples() {
		if ms := (s.Time - viewersZero).Seconds() * 1e3; strings.Contains(profiletest.Folded(p, s.Stack), spin) && (ms < compute.Start || ms > compute.Start+compute.Duration) {
			t.Errorf("a sample at %v is outside its region %+v", s.Time, compute)
		}
	}
	var answer struct{ Counters []struct{ Name string } }
	v.Query(&answer, "counter list")
	testenv.Equal(t, "counters", len(answer.Counters), 2)
	for counter := range profiletest.Threads(p)[0].Process().Counters() {
		level := 0.0
		for s := range counter.Samples() {
			level += s.Change
		}
		if counter.Info().Name == "Heap" && level < 50<<20 {
			t.Errorf("the heap ends at %v", level)
		}
	}
}

func relay(in <-chan int, out chan<- int, rounds int) {
	for range rounds {
		out <- <-in
	}
}

func TestTenThousandBusyGoroutines(t *testing.T) {
	const goroutines, rounds = 10_000, 10
	file := traced(t, func() {
		first := make(chan int, 1)
		last := first
		for range goroutines {
			next := make(chan int, 1)
			go relay(last, next, rounds)
			last = next
		}
		for range rounds {
			first <- 0
			<-last
		}
	})
	p := read(t, file, traceconv.Options{})
	threads := profiletest.Threads(p)
	if len(threads) > 40 {
		t.Errorf("%d tracks", len(threads))
	}

	// Each way to the time spent receiving must agree with that of go tool trace.
	blocked := testenv.Run(t, "go", "tool", "trace", "-pprof=sync", profiletest.Save(t, file))
	want := testenv.PprofTop(t, profiletest.Save(t, []byte(blocked)), "-unit=ns", "-focus=runtime.chanrecv")[here+"relay"][1]
	name := fmt.Sprintf("%srelay ×%d", here, goroutines)
	inSamples := profiletest.Totals(p, threads[track(t, p, name, 2)])["[chan receive]"][0] * 1e6
	var inMarkers time.Duration
	markers := 0
	for m, values := range threads[track(t, p, name, 1)].Markers() {
		markers++
		if m.Name != "chan receive" {
			continue
		} else if len(values) == 2 {
			total, _ := values[1].Duration()
			inMarkers += total
		} else {
			inMarkers += m.Timing.End - m.Timing.Start
		}
	}
	if want == 0 || math.Abs(inSamples/want-1) > 1e-9 || float64(inMarkers) != want {
		t.Errorf("%v ns in samples and %d in markers, want %v", inSamples, inMarkers, want)
	}
	if _, end := p.TimeRange(); markers > 10_000+int(2000*end.Seconds())+20 {
		t.Errorf("%d markers in %v", markers, end)
	}
	if notes := fmt.Sprint(slices.Collect(p.Notes())); !strings.Contains(notes, "goroutine states are merged") || !strings.Contains(notes, "no CPU samples") {
		t.Errorf("the notes are: %s", notes)
	}
	if len(profiletest.View(t, p).FunctionList(track(t, p, name, 2))) == 0 {
		t.Error("the viewer shows no functions")
	}

	if all := read(t, file, traceconv.Options{MergeAfter: math.MaxInt}); strings.Contains(fmt.Sprint(slices.Collect(all.Notes())), "merged") {
		t.Error("markers were merged against our wish")
	}
	few := read(t, file, traceconv.Options{MaxGroups: 1})
	testenv.Equal(t, "tracks of one group and the others", len(profiletest.Threads(few)), 5)
}

func TestAWaitCountsInEachPartOfTheTimeline(t *testing.T) {
	var sleeper sync.WaitGroup
	p := read(t, traced(t, func() {
		sleeper.Add(1)
		go sleep(&sleeper)
		sleeper.Wait()
	}), traceconv.Options{})
	for m := range profiletest.Threads(p)[track(t, p, here+"sleep", 1)].Markers() {
		if from := m.Timing.Start.Truncate(10*time.Millisecond) + 50*time.Millisecond; m.Name == "sleep" {
			cut := p.Cut(profile.Selection{Start: from, End: from + 100*time.Millisecond})
			testenv.Equal(t, "time", profiletest.Totals(cut, profiletest.Threads(cut)[track(t, cut, here+"sleep", 2)])["[sleep]"], [2]float64{100, 100})
			return
		}
	}
	t.Error("it never slept")
}

func sleep(done *sync.WaitGroup) {
	time.Sleep(200 * time.Millisecond)
	done.Done()
}

//go:noinline
func descend(depth int, arrived *sync.WaitGroup, stop <-chan struct{}) {
	if depth == 0 {
		arrived.Done()
		<-stop
	} else {
		descend(depth-1, arrived, stop)
	}
}

func TestGoroutinesFromBeforeTheTrace(t *testing.T) {
	stop := make(chan struct{})
	var arrived sync.WaitGroup
	for range 100 {
		arrived.Add(1)
		go descend(200, &arrived, stop)
	}
	arrived.Wait()
	time.Sleep(100 * time.Millisecond)
	alive := runtime.NumGoroutine()
	p := read(t, traced(t, func() { time.Sleep(2 * time.Second) }), traceconv.Options{})
	close(stop)
	early := p.Cut(profile.Selection{Start: 100 * time.Millisecond, End: 110 * time.Millisecond})
	for counter := range profiletest.Threads(early)[0].Process().Counters() {
		for s := range counter.Samples() {
			if counter.Info().Name == "Goroutines" && (s.Change < float64(alive) || s.Change > float64(alive+30)) {
				t.Errorf("%v goroutines, and the program had %d", s.Change, alive)
			}
			break
		}
	}
	waited := profiletest.Totals(early)
	testenv.Equal(t, "ms in 10 ms", []float64{waited["[truncated]"][1], waited[here+"descend"][1]}, []float64{1000, 1000})
}

func TestBadInput(t *testing.T) {
	file := traced(t, func() { time.Sleep(1500 * time.Millisecond) }) // two parts
	p, err := traceconv.Read(bytes.NewReader(file[:len(file)-50]), traceconv.Options{})
	testenv.ErrorHas(t, err, "cut short")
	if _, end := p.TimeRange(); end < 900*time.Millisecond {
		t.Errorf("it keeps %v", end)
	}
	profiletest.JSON(t, p)
	for want, content := range map[string]string{
		"not a Go execution trace": "hello",
		"Go 1.99":                  "go 1.99 trace\x00\x00\x00" + string(file[16:]),
		"Go 1.5":                   "go 1.5 trace\x00\x00\x00\x00",
		"cut short":                string(file[:100]),
		"is cut short":             string(file[:16]),
	} {
		p, err := traceconv.Read(strings.NewReader(content), traceconv.Options{})
		testenv.ErrorHas(t, err, want)
		if p != nil {
			t.Errorf("%s: there is a profile too", want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(traced(f, func() {
		ctx, task := trace.NewTask(context.Background(), "task")
		trace.WithRegion(ctx, "region", runtime.GC)
		trace.Log(ctx, "category", "message")
		task.End()
	}))
	f.Fuzz(func(t *testing.T, file []byte) {
		if p, _ := traceconv.Read(bytes.NewReader(file), traceconv.Options{MergeAfter: 5}); p != nil {
			profiletest.JSON(t, p)
		}
	})
}

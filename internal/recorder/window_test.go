package recorder

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

func TestTracksJoinAcrossSaves(t *testing.T) {
	s := newScript(t, Preferences{})
	fork := func() { s.Fork(&perfevent.Task{Origin: s.at(2), ParentPID: 1, ParentTID: 1}) }
	s.samples(1, 2)
	fork()
	s.samples(2, 3)
	s.Pause(s.now)
	first := s.Snapshot(s.now)
	s.samples(1, 100)
	s.Exit(&perfevent.Task{Origin: s.at(2)})
	fork() // the same pid and name, but another process
	s.Comm(&perfevent.Comm{Origin: s.at(1), Name: "renamed"})
	s.Resume(s.now)
	s.samples(1, 5)
	s.samples(2, 1)
	last := s.Finish(s.now)

	testenv.Equal(t, "at the pause", tracks(t, first.Result().Profile), []string{"shell 2 false", "shell 3 false"})
	p := last.Result().Profile
	testenv.Equal(t, "at the end", tracks(t, p), []string{"renamed 7 false", "shell 3 true", "shell 1 false"})
	testenv.Equal(t, "sections", fmt.Sprint(p.Sections()), "[{1 0s 6ms} {2 109ms 115ms}]")
}

func TestAWindowKeepsTheNewest(t *testing.T) {
	for name, c := range map[string]struct {
		keep        Window
		least, most int
	}{
		"time":  {Window{Time: 800 * time.Millisecond}, 800, 801},
		"bytes": {Window{Bytes: 800 * 24}, 690, 800},
	} {
		s := newScript(t, Preferences{Keep: c.keep})
		s.samples(1, 5000)
		s.Pause(s.now)
		p := s.Finish(s.now + int64(time.Hour)).Result().Profile // a pause does not move it on
		th := profiletest.Threads(p)[0]
		for sample := range th.Samples() {
			if n := th.SampleCount(); n < c.least || n > c.most || sample.Time != time.Duration(5001-n)*time.Millisecond {
				t.Errorf("by %s: %d samples from %v on", name, n, sample.Time)
			}
			break
		}
	}
}

func TestAWindowCountsOnlySampledTime(t *testing.T) {
	s := newScript(t, Preferences{Keep: Window{Time: time.Second}})
	s.samples(1, 2000)
	s.Pause(s.now)
	s.samples(1, 5000)
	s.Resume(s.now)
	s.samples(1, 100)
	testenv.Equal(t, "tracks", tracks(t, s.Finish(s.now).Result().Profile), []string{"shell 1001 false"})
}

func TestALongWaitIsInEachPartOfIt(t *testing.T) {
	s := newScript(t, Preferences{Wall: true})
	s.Switch(&perfevent.Switch{Origin: s.at(1), Out: true})
	p := s.Finish(int64(10 * time.Minute)).Result().Profile.Cut(profile.Selection{Start: 5 * time.Second, End: 5100 * time.Millisecond})
	testenv.Equal(t, "samples", profiletest.Weights(p), map[string]float64{"blocked": 100})
}

func TestAWindowKeepsItsMemory(t *testing.T) {
	s := newScript(t, Preferences{Keep: Window{Time: 2 * time.Second}})
	pid := 1
	heapAfter := func(d time.Duration) uint64 {
		for s.now < int64(d) {
			pid++
			s.Fork(&perfevent.Task{Origin: s.at(pid), ParentPID: 1, ParentTID: 1})
			s.Mmap(&perfevent.Mmap{Origin: s.at(pid), Start: 0x1000, End: 0x20000, Path: fmt.Sprint("/no/such/program", pid)})
			s.samples(pid, 6)
			s.Lost(&perfevent.Lost{Time: s.now, Count: 1})
			s.Exit(&perfevent.Task{Origin: s.at(pid)})
			s.Tick(s.now)
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	if early, late := heapAfter(10*time.Second), heapAfter(300*time.Second); late > early+early/5 {
		t.Errorf("%d bytes after 10 s of records, and %d after 300 s", early, late)
	}
	for _, track := range tracks(t, s.Finish(s.now).Result().Profile) {
		if track == "shell 0 true" {
			t.Error("there is an empty track")
		}
	}
}

package live

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/fxprof/fxprof/profile"
)

const (
	readEvery   = 250 * time.Millisecond
	stretchCPU  = 100 * time.Millisecond // the least between two readings that are kept
	maxReadings = 1 << 14
)

// A meter follows the CPU time of the process, to find what a sample stands for. A trace
// does not say, another user of the profiler cannot be asked, and the kernel may give less than was asked.
type meter struct {
	mu       sync.Mutex
	readings []reading
	done     chan struct{}
}

type reading struct {
	time time.Time
	cpu  time.Duration
}

func takeReading() reading { return reading{time.Now(), processCPUTime()} }

func startMeter() *meter {
	m := &meter{readings: []reading{takeReading()}, done: make(chan struct{})}
	go m.run()
	return m
}

func (m *meter) run() {
	ticker := time.NewTicker(readEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			m.add(takeReading())
		case <-m.done:
			return
		}
	}
}

func (m *meter) stop() { close(m.done) }

func (m *meter) add(r reading) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.readings) == maxReadings {
		m.readings = slices.Delete(m.readings, 0, maxReadings/2)
	}
	if r.cpu-m.readings[len(m.readings)-1].cpu >= stretchCPU {
		m.readings = append(m.readings, r)
	}
}

// untilNow returns the readings, of which the last is new.
func (m *meter) untilNow() []reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, kept := takeReading(), m.readings
	if last := len(kept) - 1; last > 0 && now.cpu-kept[last].cpu < stretchCPU {
		kept = kept[:last]
	}
	return append(slices.Clone(kept), now)
}

// A measurement is the CPU time of the stretches in which the profiler ran, and their samples.
type measurement struct {
	cpu     time.Duration
	samples int
}

func measure(p *profile.Profile, readings []reading) (m measurement) {
	start := p.Options().Start
	readings = slices.DeleteFunc(slices.Clone(readings), func(r reading) bool { return r.time.Before(start) })
	if len(readings) < 2 {
		return m
	}
	counts := make([]int, len(readings)-1) // between each reading and the next
	for th := range p.Threads() {
		if th.WeightType() != profile.WeightSamples {
			continue
		}
		for s := range th.Samples() {
			next, _ := slices.BinarySearchFunc(readings, start.Add(s.Time), func(r reading, t time.Time) int { return r.time.Compare(t) })
			if next > 0 && next < len(readings) {
				counts[next-1]++
			}
		}
	}
	return whileProfiling(readings, counts)
}

// whileProfiling leaves out each stretch without samples, and its neighbours, in which the profiler stopped and started.
func whileProfiling(readings []reading, counts []int) (m measurement) {
	for i, n := range counts {
		if !slices.Contains(counts[max(i-1, 0):min(i+2, len(counts))], 0) {
			m.cpu += readings[i+1].cpu - readings[i].cpu
			m.samples += n
		}
	}
	return m
}

// isEnough reports whether the measurement can tell one rate from another.
func (m measurement) isEnough() bool { return m.samples >= 10 && m.cpu > 0 }

// contradicts allows for the part of a period that each busy thread has left at either end.
func (m measurement) contradicts(period time.Duration) bool {
	expected := float64(m.cpu) / float64(period)
	return m.isEnough() && math.Abs(float64(m.samples)-expected) > 3+expected/10
}

func (m measurement) period() time.Duration {
	return max((m.cpu / time.Duration(m.samples)).Round(10*time.Microsecond), 10*time.Microsecond)
}

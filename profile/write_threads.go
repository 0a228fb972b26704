package profile

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// A track is a thread as the file names it.
type track struct {
	*Thread
	pid, tid string // "123", or "123.1" when it is used again
	// leads marks one track of each process, the main thread if it has one.
	// It carries the process's counters and tracked allocations.
	leads bool
}

func (p *Profile) layOutTracks() []track {
	processes := p.processes
	if len(processes) == 0 {
		processes = []*Process{{profile: p, name: p.options.Product}}
	}
	hasThreads := slices.ContainsFunc(processes, func(proc *Process) bool { return len(proc.threads) > 0 })
	var tracks []track
	pids, tids := idNamer{}, idNamer{}
	for _, proc := range processes {
		threads := proc.threads
		if len(threads) == 0 {
			// The format has no processes, only threads, and needs at least one.
			if hasThreads && len(proc.counters) == 0 && len(proc.labels) == 0 {
				continue
			}
			standIn := *proc
			threads = []*Thread{standIn.AddThread(proc.name, proc.pid, proc.life.start)}
		}
		pid, leader := pids.name(proc.pid), cmp.Or(proc.main, threads[0])
		for _, th := range threads {
			tracks = append(tracks, track{th, pid, tids.name(th.tid), th == leader})
		}
	}
	return tracks
}

// An idNamer counts the uses of each pid or tid.
type idNamer map[int]int

func (uses idNamer) name(id int) string {
	uses[id]++
	if n := uses[id]; n > 1 {
		return strconv.Itoa(id) + "." + strconv.Itoa(n-1)
	}
	return strconv.Itoa(id)
}

func (w *writer) writeThreads() {
	var process *Process
	var allocations map[*Thread][]*Allocation
	w.column("threads", len(w.tracks), func(i int) {
		t := w.tracks[i]
		if t.process != process {
			process, allocations = t.process, allocationsByTrack(t.process)
		}
		w.BeginObject()
		w.writeIdentity(t)
		w.writeSamples(t.Thread)
		w.writeMarkers(t.Thread)
		w.writeAllocations(allocations[t.Thread])
		w.EndObject()
	})
}

func (w *writer) writeIdentity(t track) {
	w.Key("name").String(t.name)
	w.Key("processName").String(t.process.name)
	w.Key("pid").String(t.pid)
	if t.tid == strconv.Itoa(t.Thread.tid) {
		w.Key("tid").Raw(t.tid)
	} else {
		w.Key("tid").String(t.tid)
	}
	w.Key("isMainThread").Bool(t.IsMain())
	w.Key("processType").String("default")
	w.Key("processStartupTime").Millis(int64(t.process.Start()))
	w.Key("processShutdownTime")
	w.optionalTime(t.process.End())
	w.Key("registerTime").Millis(int64(t.Start()))
	w.Key("unregisterTime")
	w.optionalTime(t.End())
	w.Key("pausedRanges").Raw("[]")
}

func (w *writer) optionalTime(t time.Duration, known bool) {
	if known {
		w.Millis(int64(t))
	} else {
		w.Null()
	}
}

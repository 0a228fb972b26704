package profile

import (
	"strconv"
	"strings"
	"time"

	"github.com/fxprof/fxprof/internal/parallel"
	"github.com/fxprof/fxprof/internal/processed"
)

func (l *loader) loadThreads() {
	l.processes = map[processed.ID]*Process{}
	threads := make([]*Thread, len(l.doc.Threads))
	byTID := map[threadID]*Thread{}
	for i, raw := range l.doc.Threads {
		threads[i] = l.addThread(raw)
		threads[i].SetWeightType(WeightType(raw.Samples.WeightType))
		byTID[threadID{threads[i].process, threads[i].tid}] = threads[i]
	}
	shared := l.doc.Meta.Version >= processed.SharedTables
	if shared { // then each stack's node is known beforehand, and samples touch only their thread
		parallel.For(1+len(threads), func(i int) error {
			if i == 0 {
				l.useTables(l.doc.Threads[0].Tables)
			} else {
				l.loadSamples(threads[i-1], l.doc.Threads[i-1])
			}
			return nil
		})
	}
	for i, raw := range l.doc.Threads {
		if !shared {
			l.nodes = l.nodes[:0]
			l.useTables(raw.Tables)
			l.loadSamples(threads[i], raw)
		}
		l.loadMarkers(threads[i], raw.Markers)
		l.loadAllocations(threads[i], raw.Allocations, byTID)
		raw.Markers, raw.Allocations = nil, nil // for the garbage collector
	}
	for _, raw := range l.doc.Counters {
		loadCounter(threads[raw.Thread].process, raw)
	}

	show := func(indexes []processed.Int, v Visibility) {
		for _, i := range indexes {
			if 0 <= i && int(i) < len(threads) {
				threads[i].visibility = v
			}
		}
	}
	// A selection alone would hide all the other threads.
	if m := &l.doc.Meta; len(m.VisibleThreads) > 0 {
		show(m.VisibleThreads, Visible)
		show(m.SelectedThreads, Selected)
	}
}

type threadID struct {
	process *Process
	tid     int
}

// parseID reads "123" and "123.1" as 123, and what is no number as 0.
func parseID(id processed.ID) int {
	digits, _, _ := strings.Cut(string(id), ".")
	n, _ := strconv.Atoi(digits)
	return n
}

func (l *loader) addThread(raw *processed.Thread) *Thread {
	proc := l.processes[raw.PID]
	first := proc == nil
	if first {
		proc = l.p.AddProcess(raw.Name, parseID(raw.PID), time.Duration(raw.ProcessStart))
		l.processes[raw.PID] = proc
	}
	if raw.ProcessName != nil && (first || raw.IsMain) {
		proc.name = *raw.ProcessName
	}
	if raw.ProcessEnd != nil && first {
		proc.SetEnd(time.Duration(*raw.ProcessEnd))
	}
	// The file says which is main: on some systems its tid is not the pid.
	th := proc.addThread(raw.Name, parseID(raw.TID), time.Duration(raw.Start), raw.IsMain)
	if raw.End != nil {
		th.SetEnd(time.Duration(*raw.End))
	}
	return th
}

func (l *loader) loadSamples(th *Thread, raw *processed.Thread) {
	t := raw.Samples
	raw.Samples = nil // for the garbage collector
	stacks, cpus, weights := t.Column("stack").Cells(), t.Column("threadCPUDelta").Cells(), t.Column("weight").Floats()
	weighted, weight := t.Column("weight") != nil, 1.0
	for times := range t.TimeBlocks() {
		stacks, cpus := stacks.Block(), cpus.Block()
		for i, at := range times {
			if weighted {
				weight = weights.NextFloat()
			}
			th.samples.add(time.Duration(at), l.node(stacks[i]), time.Duration(l.doc.Meta.CPUNanos(cpus[i])), weight)
		}
	}
	if th.weightType == WeightMilliseconds {
		th.restoreSpans()
	}
}

func (l *loader) loadAllocations(th *Thread, t *processed.Table, byTID map[threadID]*Thread) {
	stacks, sizes := t.Column("stack").Cells(), t.Column("weight").Cells()
	addresses, tids := t.Column("memoryAddress").Floats(), t.Column("threadId").Cells()
	for _, at := range t.Times() {
		address := uint64(min(max(addresses.NextFloat(), 0), 1<<64-1<<11)) // the largest float64 that fits
		owner := byTID[threadID{th.process, int(tids.Int())}]
		if owner == nil || address == 0 {
			owner = th
		}
		owner.AddAllocationAt(time.Duration(at), l.p.stack(l.node(stacks.Int())), sizes.Int(), address)
	}
}

func loadCounter(proc *Process, raw *processed.Counter) {
	c := proc.AddCounter(readCounterInfo(raw))
	changes, operations := raw.Samples.Column("count").Floats(), raw.Samples.Column("number").Cells()
	for row, at := range raw.Samples.Times() {
		change, n := changes.NextFloat(), max(operations.Int(), 0)
		if row == 0 {
			change, n = 0, 0 // as the viewer has it
		}
		c.AddSample(time.Duration(at), change, int(n))
	}
}

func readCounterInfo(raw *processed.Counter) CounterInfo {
	// Older files leave the display, or its tooltip, to the category.
	info := CounterInfo{Name: raw.Name, Category: raw.Category, Rate: true}
	for _, preset := range []func(string) CounterInfo{MemoryCounter, BandwidthCounter, PowerCounter} {
		if candidate := preset(raw.Name); candidate.Category == raw.Category {
			info = candidate
		}
	}
	if info.Description = raw.Description; raw.Color != "" {
		info.Color = GraphColor(raw.Color)
	}
	d := raw.Display
	if d == nil {
		return info
	}
	info.Label, info.Unit, info.Color, info.Rate = d.Label, d.Unit, GraphColor(d.Color), d.Graph == rateGraph
	if info.SortWeight, info.Markers = int(d.SortWeight), ""; d.Markers != nil {
		info.Markers = MarkerLocation(*d.Markers)
	}
	if d.Tooltip != nil {
		info.Tooltip = mapped(d.Tooltip, readTooltipRow)
	}
	return info
}

func readTooltipRow(raw processed.TooltipRow) TooltipRow {
	row := TooltipRow{Source: TooltipSource(raw.Source)}
	if raw.Label != nil {
		row.Label = *raw.Label
	}
	switch f := raw.Format; {
	case f == nil:
	case f.Scale != "":
		row.Unit = TooltipUnit(f.Scale)
	case f.Unit != "number":
		row.Unit = TooltipUnit(f.Unit)
	}
	return row
}

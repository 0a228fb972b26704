package processed

import (
	"math"

	"github.com/fxprof/fxprof/internal/processed/jsonstream"
)

// checkThreads also points each thread at the tables that its version gives it.
func (c *checker) checkThreads() {
	if len(c.Threads) == 0 {
		c.add(Broken, "threads", "is missing or empty, and the viewer needs at least one")
	}
	if sharedSources <= c.version && c.version < SharedTables {
		c.checkSources()
	}
	tids, mains := map[ID]*Thread{}, map[ID]*Thread{}
	for _, th := range c.Threads {
		c.need(Wrong, th.path+".", th.keys, "name", "pid", "tid", "processType", "processStartupTime", "registerTime", "pausedRanges")
		if kind := th.keys["pid"]; kind != jsonstream.String && kind > jsonstream.Null {
			c.add(Wrong, th.path+".pid", "is %v, not a string", kind)
		}
		if other := tids[th.TID]; other != nil {
			c.add(Wrong, th.path+".tid", "%s has the tid %.80q too: mark one that is used again, as in \"123.1\"", other.path, th.TID)
		}
		if other := mains[th.PID]; other != nil && th.IsMain {
			c.add(Wrong, th.path+".isMainThread", "%s is main in the same process, and only the last gets a track", other.path)
		}
		tids[th.TID] = th
		if th.IsMain {
			mains[th.PID] = th
		}
		if th.End != nil && *th.End < th.Start {
			c.add(Warning, th.path+".unregisterTime", "is before registerTime")
		}

		if c.version >= SharedTables {
			th.Tables = &c.shared
		} else {
			th.Tables.sources = c.shared.sources
			if c.version >= sharedStrings {
				th.Tables.Strings = c.shared.Strings
			}
			c.checkTables(th.Tables)
		}
		c.checkSamples(th)
		c.checkMarkers(th)
		c.checkAllocations(th)
	}
}

func (c *checker) checkSamples(th *Thread) {
	t := th.Samples
	if !c.whole(t, th.path+".samples", sampleColumns) {
		return
	}
	c.indexes(t.Column("stack"), tableTarget("stackTable", th.Tables.stacks), Null)
	c.oneOf(t.path+".weightType", t.WeightType, WeightTypes)
	c.checkNumbers(t.Column("weight"))
	column := c.checkTimes(t)
	if column == nil || c.quickly {
		return
	}
	if start, end := c.Meta.RangeStart, c.Meta.RangeEnd; start != nil && end != nil && *end != 0 {
		for row, at := range t.Times() {
			if Time(at) < *start || Time(at) > *end {
				c.addRow(Warning, column.path, row, "", "the time %s is outside meta.profilingStartTime and profilingEndTime, so the sample is not counted", millis(at))
			}
		}
	}
	if cpu := t.Column("threadCPUDelta"); cpu != nil {
		c.checkCPU(t, cpu)
	}
}

// CPUNanos returns a cell of threadCPUDelta in nanoseconds, or 0 if it is null,
// negative or not a time.
func (m *Meta) CPUNanos(cell int64) int64 {
	switch {
	case m.Units == nil || cell < 0:
	case m.Units.CPU == Microseconds:
		return cell
	case m.Units.CPU == "ns":
		return cell / 1000
	}
	return 0
}

func (c *checker) checkCPU(t *Table, cpu *Column) {
	if c.Meta.Units == nil {
		c.add(Wrong, "meta.sampleUnits", "is missing, so %s reads as 0", cpu.path)
	}
	// A timer's samples come a little early or late, so only CPU time that stays ahead of the clock counts.
	slack := 2 * float64(max(c.Meta.Interval, 0))
	const drift = 1.01 // of one clock against another
	cells := cpu.Cells()
	var previous int64
	var ahead float64
	row := 0
	for times := range t.TimeBlocks() {
		for i, cell := range cells.Block()[:len(times)] {
			used, passed := c.Meta.CPUNanos(cell), times[i]-previous
			if cell < 0 && cell != Null {
				c.addRow(Wrong, cpu.path, row, "", "is negative")
			}
			if row > 0 && passed >= 0 {
				ahead = max(ahead+float64(used)-drift*float64(passed), 0)
			}
			if ahead > slack {
				c.addRow(Warning, cpu.path, row, "", "is %s of CPU in %s, and the graph stops at 100%%", millis(used), millis(passed))
				ahead = 0
			}
			previous, row = times[i], row+1
		}
	}
}

func (c *checker) checkNumbers(column *Column) {
	cells := column.Floats()
	for row := 0; column != nil && row < column.len; row++ {
		if math.IsNaN(cells.NextFloat()) {
			c.addRow(Broken, column.path, row, "", "is not a number (JavaScript writes NaN as null)")
		}
	}
}

// checkTimes returns the column that holds the table's times, or nil.
func (c *checker) checkTimes(t *Table) *Column {
	column, relative := t.Column("time"), false
	if column == nil {
		column, relative = t.Column("timeDeltas"), true
	}
	if column == nil {
		c.add(Broken, t.path+".time", "is missing, and so is timeDeltas")
		return nil
	}
	if relative && column.allWithin(0, math.MaxInt64/int64(column.len+1), nil) {
		return column
	}
	var previous int64
	for row, v := range column.ints() {
		at := v
		if relative {
			at += previous
		}
		switch {
		case v == Null:
			c.addRow(Broken, column.path, row, "", "is not a number (JavaScript writes NaN as null)")
			continue
		case relative && (at > previous) != (v > 0):
			c.addRow(Broken, column.path, row, "", "takes the time out of range")
		case row > 0 && at < previous:
			c.addRow(Wrong, column.path, row, "", "the time goes back from %s to %s, and the viewer's searches need it sorted", millis(previous), millis(at))
		}
		previous = at
	}
	return column
}

func (c *checker) checkAllocations(th *Thread) {
	t := th.Allocations
	if t == nil || !c.whole(t, t.path, allocationColumns) {
		return
	}
	if t.Len == 0 {
		c.add(Wrong, t.path, "is empty, which empties the call tree: leave it out")
	}
	if (t.Column("memoryAddress") == nil) != (t.Column("threadId") == nil) {
		c.add(Wrong, t.path, "has one of memoryAddress and threadId without the other")
	}
	c.oneOf(t.path+".weightType", t.WeightType, []string{"bytes"})
	c.indexes(t.Column("stack"), tableTarget("stackTable", th.Tables.stacks), Null)
	c.within(Broken, t.Column("weight"), Null+1, math.MaxInt64)
	c.checkNumbers(t.Column("memoryAddress"))
	c.checkTimes(t)
}

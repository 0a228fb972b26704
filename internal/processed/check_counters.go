package processed

import (
	"fmt"
	"math"
)

func (c *checker) checkCounter(counter *Counter) {
	path := counter.path
	c.need(Wrong, path+".", counter.keys, "name", "mainThreadIndex")
	if i := int(counter.Thread); i < 0 || i >= len(c.Threads) {
		c.add(Broken, path+".mainThreadIndex", "%d is not an index into threads, which has %d rows", i, len(c.Threads))
	} else if c.Threads[i].PID != counter.PID {
		c.add(Wrong, path+".pid", "%.80q is not the pid of threads[%d], the counter's mainThreadIndex", counter.PID, i)
	}
	if t := counter.Samples; c.whole(t, path+".samples", counterColumns) {
		c.checkTimes(t)
		c.checkNumbers(t.Column("count"))
		if first := t.Column("count").Floats().NextFloat(); first != 0 && !math.IsNaN(first) {
			c.add(Wrong, t.path+".count[0]", "is %v, but the viewer makes it 0: start with a row of 0", first)
		}
	}
	if d := counter.Display; d != nil {
		c.checkDisplay(path+".display", d)
	} else if c.version >= counterDisplay {
		c.add(Wrong, path+".display", "is missing")
	}
}

func (c *checker) checkDisplay(path string, d *Display) {
	c.oneOf(path+".graphType", d.Graph, CounterGraphs)
	c.oneOf(path+".color", d.Color, GraphColors)
	if d.Markers != nil {
		c.oneOf(path+".markerSchemaLocation", *d.Markers, Locations)
	}
	if d.Tooltip == nil && c.version >= counterTooltips {
		c.add(Wrong, path+".tooltipRows", "is missing")
	}
	for i, row := range d.Tooltip {
		path := fmt.Sprintf("%s.tooltipRows[%d]", path, i)
		if c.oneOf(path+".type", row.Type, []string{"value", "separator"}); row.Type != "value" {
			continue
		}
		c.oneOf(path+".source", row.Source, TooltipSources)
		if row.Format == nil {
			c.add(Wrong, path+".format", "is missing")
		} else {
			c.oneOf(path+".format.unit", row.Format.Unit, TooltipUnits)
		}
	}
}

package profile

import (
	"iter"
	"time"

	"github.com/fxprof/fxprof/internal/tables"
)

type sampleRow struct {
	time, cpu time.Duration
	weight    float64
	node      uint32
}

// sampleColumns hold a typical sample in eight bytes.
type sampleColumns struct {
	times   tables.Column // how much each gap differs from the one before
	nodes   tables.Column
	cpus    tables.Column // packed; empty while all are 0
	weights tables.Column // empty while all are 1

	count             int
	lastTime, lastGap time.Duration
	lastNode          uint32
	unordered         bool
	extent            span
}

func (c *sampleColumns) add(t time.Duration, node uint32, cpu time.Duration, weight float64) {
	if t < c.lastTime && c.count > 0 {
		c.unordered = true
	}
	c.extent.add(t)
	gap := t - c.lastTime
	c.times.AppendSigned(int64(gap - c.lastGap)) // an overflow wraps back on reading
	c.nodes.Append(uint64(node))
	if !c.cpus.Empty() {
		c.cpus.Append(packCPU(cpu))
	} else if cpu != 0 {
		for range c.count {
			c.cpus.Append(0)
		}
		c.cpus.Append(packCPU(cpu))
	}
	if !c.weights.Empty() {
		c.weights.AppendFloat(weight)
	} else if weight != 1 {
		for range c.count {
			c.weights.AppendFloat(1)
		}
		c.weights.AppendFloat(weight)
	}
	c.count++
	c.lastTime, c.lastGap, c.lastNode = t, gap, node
}

func (c *sampleColumns) rows() iter.Seq[sampleRow] {
	return func(yield func(sampleRow) bool) {
		times, nodes, cpus, weights := c.times.Reader(), c.nodes.Reader(), c.cpus.Reader(), c.weights.Reader()
		weighted := !c.weights.Empty()
		r := sampleRow{weight: 1}
		var gap time.Duration
		for range c.count {
			gap += time.Duration(times.NextSigned())
			r.time += gap
			r.node, r.cpu = uint32(nodes.Next()), unpackCPU(cpus.Next())
			if weighted {
				r.weight = weights.NextFloat()
			}
			if !yield(r) {
				return
			}
		}
	}
}

// packCPU saves a byte or two on whole microseconds, which many clocks give.
func packCPU(cpu time.Duration) uint64 {
	if cpu%time.Microsecond == 0 {
		return uint64(cpu/time.Microsecond) << 1
	}
	return uint64(cpu)<<1 | 1
}

func unpackCPU(packed uint64) time.Duration {
	if packed&1 == 0 {
		return time.Duration(packed>>1) * time.Microsecond
	}
	return time.Duration(packed >> 1)
}

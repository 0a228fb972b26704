package traceconv

import (
	"fmt"
	"io"

	"golang.org/x/exp/trace"
)

// An event is what we use of a trace.Event, whose methods must not be called while its reader goes on.
type event struct {
	kind      trace.EventKind
	from, to  trace.GoState // of a transition
	time      trace.Time
	goroutine trace.GoID // of a transition, the one whose state changes
	stack     trace.Stack
	creator   trace.Stack // of a transition that makes a goroutine

	name, text   string // the name of a transition is its reason
	task, parent trace.TaskID
	thread       trace.ThreadID       // of a sample
	heapBytes    uint64               // of a metric
	scope        trace.ResourceID     // of a range
	clock        *trace.ClockSnapshot // of a sync, if it has one
}

const heapMetric = "/memory/classes/heap/objects:bytes"

// set leaves the fields of other kinds as they were. An event that we have no use for gets the kind EventBad.
func (e *event) set(src *trace.Event) {
	e.kind, e.time = src.Kind(), src.Time()
	switch e.kind {
	case trace.EventStateTransition:
		e.setTransition(src)
		return
	case trace.EventSync:
		e.clock = src.Sync().ClockSnapshot
		return
	case trace.EventMetric:
		if m := src.Metric(); m.Name == heapMetric && m.Value.Kind() == trace.ValueUint64 {
			e.heapBytes = m.Value.Uint64()
		} else {
			e.kind = trace.EventBad
		}
		return
	case trace.EventStackSample:
		e.thread = src.Thread()
	case trace.EventRangeBegin, trace.EventRangeActive, trace.EventRangeEnd:
		r := src.Range()
		e.name, e.scope = r.Name, r.Scope
	case trace.EventTaskBegin, trace.EventTaskEnd:
		t := src.Task()
		e.name, e.task, e.parent = t.Type, t.ID, t.Parent
	case trace.EventRegionBegin, trace.EventRegionEnd:
		r := src.Region()
		e.name, e.task = r.Type, r.Task
	case trace.EventLog:
		l := src.Log()
		e.name, e.text, e.task = l.Category, l.Message, l.Task
	}
	e.goroutine, e.stack = src.Goroutine(), src.Stack()
}

func (e *event) setTransition(src *trace.Event) {
	t := src.StateTransition()
	if t.Resource.Kind != trace.ResourceGoroutine {
		e.kind = trace.EventBad
		return
	}
	e.goroutine, e.stack, e.name = t.Resource.Goroutine(), t.Stack, t.Reason
	e.from, e.to = t.Goroutine()
	if e.from == trace.GoNotExist {
		e.creator = src.Stack()
	}
}

const batchSize, batches = 1024, 4

// A pipeline parses a trace on a goroutine of its own, as that is half of the work.
type pipeline struct {
	empty, filled chan []event
	err           error // valid once filled is closed
}

// forEachEvent calls handle for each event, in order. It has finished with r when it returns.
func forEachEvent(r io.Reader, minor int, handle func(*event)) (err error) {
	p := &pipeline{empty: make(chan []event, batches), filled: make(chan []event, batches)}
	for range batches {
		p.empty <- make([]event, batchSize)
	}
	go func() {
		defer close(p.filled)
		p.err = p.parse(r, minor)
	}()
	defer func() {
		close(p.empty)
		for range p.filled { // until the parser has stopped
		}
	}()
	defer recoverCorruption(&err)
	for batch := range p.filled {
		for i := range batch {
			handle(&batch[i])
		}
		p.empty <- batch
	}
	return p.err
}

func (p *pipeline) parse(r io.Reader, minor int) (err error) {
	defer recoverCorruption(&err)
	reader, err := trace.NewReader(r)
	if err != nil && (minor < oldestVersion || minor > newestVersion) {
		return versionError(minor)
	} else if err != nil {
		return err
	}
	for batch := range p.empty {
		n, err := fill(batch, reader)
		p.filled <- batch[:n]
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func fill(batch []event, reader *trace.Reader) (n int, err error) {
	defer recoverCorruption(&err)
	for ; n < len(batch); n++ {
		e, err := reader.ReadEvent()
		if err != nil {
			return n, err
		}
		batch[n].set(&e)
	}
	return n, nil
}

// recoverCorruption is deferred around the parser, which is not hardened against corrupt input.
func recoverCorruption(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("it is corrupt: %v", r)
	}
}

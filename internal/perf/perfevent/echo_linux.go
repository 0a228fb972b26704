package perfevent

// An echoFilter is for threads that have an event twice: their own, and one that
// they inherited. For each thread it knows which of the two was heard first.
type echoFilter map[int]map[eventOnCPU]uint64

type eventOnCPU struct {
	event *Event
	cpu   *cursor
}

// isEcho reports whether a record comes from a thread's second event.
func (f echoFilter) isEcho(c *cursor) bool {
	const childAt = headerSize + 8 // the tid in a fork's record
	tid := c.stamp.TID
	switch kind := le.Uint32(c.record); {
	case kind == recordLost, c.event.wokenAt != 0: // these do not come from the thread's own event
		return false
	case kind == recordExit:
		delete(f, tid)
		return false
	case kind == recordFork && len(c.record) >= childAt+4: // a tid that is used again may have other events
		delete(f, int(le.Uint32(c.record[childAt:])))
	}
	if f[tid] == nil {
		f[tid] = map[eventOnCPU]uint64{}
	}
	key := eventOnCPU{c.event, c}
	first, ok := f[tid][key]
	if !ok {
		f[tid][key] = c.stamp.ID
	}
	return ok && first != c.stamp.ID
}

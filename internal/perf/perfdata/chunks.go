package perfdata

// chunkSize is several times that of the largest record, and small enough to stay in a CPU's cache.
const chunkSize = 256 << 10

// chunks are the memory that records are read into. One that is full is used again
// after two rounds, by when its records have been handled.
type chunks struct {
	kept, keptBefore [][]byte // those that were filled in this round, and in the one before
	free             [][]byte
}

// exchange takes a chunk that is full, and returns an empty one.
func (c *chunks) exchange(full []byte) []byte {
	c.kept = append(c.kept, full)
	if len(c.free) == 0 {
		return make([]byte, chunkSize)
	}
	empty := c.free[len(c.free)-1]
	c.free = c.free[:len(c.free)-1]
	return empty
}

func (c *chunks) endRound() {
	c.free = append(c.free, c.keptBefore...)
	c.kept, c.keptBefore = c.keptBefore[:0], c.kept
}

package unwind

// A Snapshot is the former State.
type Snapshot struct {
	Registers []uint64
	Stack     []byte
	Chain     []uint64
}

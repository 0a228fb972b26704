package unwind

import (
	"bytes"
	"time"

	"github.com/fxprof/fxprof/internal/unwind/instructions"
)

// A codeReader reads the instructions of a module, a window at a time.
type codeReader struct {
	read   func(address, size uint64) []byte // nil if the code is not at hand
	start  uint64
	window []byte
}

// at is an instructions.Code.
func (r *codeReader) at(address uint64) []byte {
	const windowSize = 1 << 10
	if r.read == nil {
		return nil
	}
	if offset := address - r.start; offset >= uint64(len(r.window)) || uint64(len(r.window))-offset < instructions.MaxSize {
		r.start, r.window = address, r.read(address, windowSize)
	}
	return r.window[address-r.start:]
}

func (r *codeReader) forget() { r.window = nil }

// A liveCode is what a running process had at an address when its step was worked out.
type liveCode struct {
	bytes   []byte
	checked time.Time
}

const liveCodeSize = 32

// recheckAfter weighs a system call for each frame against using the step of code
// that has been replaced, which matters only if the new code is at that very address.
var recheckAfter = time.Second

func (c *liveCode) remember(r *codeReader, address uint64) {
	c.bytes, c.checked = r.read(address, liveCodeSize), time.Now()
}

// hasChanged is false once the process has ended, since its last samples come after that.
func (c *liveCode) hasChanged(r *codeReader, address uint64) bool {
	if time.Since(c.checked) < recheckAfter {
		return false
	}
	c.checked = time.Now()
	now := r.read(address, liveCodeSize)
	return len(now) > 0 && !bytes.Equal(now, c.bytes)
}

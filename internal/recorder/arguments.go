package recorder

import (
	"encoding/binary"
	"strings"
)

// argumentsOnStack returns the command line in a copy of a main thread's stack,
// which starts at sp, or nil if the copy does not reach it. A short command has left
// /proc by the time that its records are read, and a perf.data has no other source.
//
// Above the first frame, the kernel puts the number of arguments, pointers to them,
// a 0, pointers to the environment, a 0, the auxiliary vector, and then the texts.
func argumentsOnStack(stack []byte, sp uint64) []string {
	w := stackWords(stack)
	end := w.auxiliaryVector() - 1
	if end < 0 || w.at(end) != 0 {
		return nil
	}
	// Only the environment is above the arguments, and a copy may end within it.
	for end--; w.at(end) > sp; {
		end--
	}
	if w.at(end) != 0 {
		return nil
	}
	// A program may have put the pointers in another order, but the texts stay where they are.
	count, first := 0, uint64(len(stack))
	for ; w.at(end-1-count) > sp; count++ {
		first = min(first, w.at(end-1-count)-sp)
	}
	if count == 0 || w.at(end-1-count) != uint64(count) {
		return nil
	}
	texts := strings.SplitN(string(stack[first:]), "\x00", count+1)
	if len(texts) <= count {
		return nil
	}
	return texts[:count]
}

type stackWords []byte

// at returns 0 before the first word.
func (w stackWords) at(i int) uint64 {
	if i < 0 {
		return 0
	}
	return binary.LittleEndian.Uint64(w[8*i:])
}

// auxiliaryVector returns the index of its first word, or -1. It is pairs of a key
// and a value, and every kernel has the same two pairs side by side near its start.
func (w stackWords) auxiliaryVector() int {
	const atPageSize, atClockTicks, ticksEachSecond, keyLimit = 6, 17, 100, 64
	for i := len(w)/8 - 4; i >= 0; i-- {
		if w.at(i) != atPageSize || w.at(i+2) != atClockTicks || w.at(i+3) != ticksEachSecond {
			continue
		}
		for w.at(i-2) > 0 && w.at(i-2) < keyLimit {
			i -= 2
		}
		return i
	}
	return -1
}

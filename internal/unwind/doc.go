// Package unwind finds the callers of a thread from its registers, a copy of the
// top of its stack, and the chain of frame pointers that the kernel followed.
// It makes do with whichever of those it is given.
//
//	walker := unwind.Walker[*library]{Arch: unwind.Archs["amd64"]}
//	frames, end := walker.Walk(process, &state)
//
// Each address has a step, which leads from its frame to the caller's. The step
// comes from Go's function table or from unwind rules if the code has any, and
// otherwise from the instructions. The frame pointer is the last resort. Where
// the copy runs out, the kernel's chain goes on, but only through functions that
// are known to be part of it. A stack is cut short, or given a Gap, rather than guessed.
package unwind

// Package instructions works out a function's frame from its machine code, for
// code that has no unwind rules: JIT code, arm64's vdso, and programs that were
// built without tables.
//
// It follows the instructions without running them, and keeps track of only the
// stack pointer, the frame pointer and the link register. Where it loses track of
// one that matters, it gives no answer.
package instructions

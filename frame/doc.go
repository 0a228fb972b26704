// Package frame describes one entry of a call stack.
//
// A [Frame] is a small comparable value. Make one from an absolute address,
// from an address within a library, or from a label, and pass a slice of them,
// root first, to Process.InternStack in package profile:
//
//	stack := proc.InternStack([]frame.Frame{
//		frame.Label(p.InternString("request")),
//		frame.ReturnAddress(0x55d0_0000_1234),
//		frame.InstructionPointer(0x7f00_0002_7010),
//	})
//
// Frames with a function name, file and line come from Profile.InternFrame.
package frame

package frame

import (
	"github.com/fxprof/fxprof/internal/handle"
	"github.com/fxprof/fxprof/library"
)

// A Frame is one entry of a call stack. It is comparable and holds no pointers.
// The zero Frame is invalid.
type Frame handle.Frame

// A StringHandle is a string that a profile has interned.
// It is the same type as profile.StringHandle.
type StringHandle handle.Ref[handle.Strings]

// A Category is a category or subcategory that a profile has interned.
// It is the same type as profile.Category. The zero Category is "none".
type Category handle.Ref[handle.Categories]

// InstructionPointer returns the frame that was executing at an absolute address.
func InstructionPointer(avma uint64) Frame {
	return Frame(handle.MakeFrame(handle.InstructionPointer, 0, avma))
}

// ReturnAddress returns the frame of a caller, given the absolute address at
// which it will continue. That address may belong to the next line or the next
// function, so the frame is looked up, and stored, one byte back: inside the call.
func ReturnAddress(avma uint64) Frame {
	return Frame(handle.MakeFrame(handle.ReturnAddress, 0, max(avma, 1)-1))
}

// AdjustedReturnAddress is [ReturnAddress] for an address that has already been
// stepped back into the call.
func AdjustedReturnAddress(avma uint64) Frame {
	return Frame(handle.MakeFrame(handle.AdjustedReturnAddress, 0, avma))
}

// RelativeAddressFromInstructionPointer is [InstructionPointer] for an address
// that counts from the base of a library. It needs no mapping.
func RelativeAddressFromInstructionPointer(lib library.Handle, rel uint32) Frame {
	return relative(handle.RelativeInstructionPointer, lib, rel)
}

// RelativeAddressFromReturnAddress is [ReturnAddress] for an address that
// counts from the base of a library. It needs no mapping.
func RelativeAddressFromReturnAddress(lib library.Handle, rel uint32) Frame {
	return relative(handle.RelativeReturnAddress, lib, max(rel, 1)-1)
}

// RelativeAddressFromAdjustedReturnAddress is [AdjustedReturnAddress] for an
// address that counts from the base of a library. It needs no mapping.
func RelativeAddressFromAdjustedReturnAddress(lib library.Handle, rel uint32) Frame {
	return relative(handle.RelativeAdjustedReturnAddress, lib, rel)
}

func relative(kind handle.Kind, lib library.Handle, rel uint32) Frame {
	ref := handle.Ref[handle.Libraries](lib)
	return Frame(handle.MakeFrame(kind, ref.Owner(), uint64(ref.Index())<<32|uint64(rel)))
}

// Label returns a frame that is only a name.
func Label(s StringHandle) Frame {
	ref := handle.Ref[handle.Strings](s)
	return Frame(handle.MakeFrame(handle.Label, ref.Owner(), uint64(ref.Index())))
}

// WithCategory returns f in category c. A frame with no category of its own
// takes its library's, and failing that its caller's.
func (f Frame) WithCategory(c Category) Frame {
	return Frame(handle.Frame(f).WithCategory(handle.Ref[handle.Categories](c)))
}

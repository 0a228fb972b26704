package handle

import "unsafe"

// A Kind says what a Frame's value means.
type Kind uint8

// The kinds of frame. Return addresses are stepped back when the frame is
// made, so the three kinds of each address group are looked up alike.
const (
	NoFrame Kind = iota

	// The value is an absolute address.
	InstructionPointer
	ReturnAddress
	AdjustedReturnAddress

	// The value is a library's index above a relative address.
	RelativeInstructionPointer
	RelativeReturnAddress
	RelativeAdjustedReturnAddress

	Label    // the value is a string's index
	Interned // the value is a key in the owner's frame table
	Mixed    // made from handles of two profiles
)

const kindBits = 8

// MaxCategories is how many categories and subcategories a Frame can tell apart.
const MaxCategories = 1<<(32-kindBits) - 1

// A Frame is the representation of frame.Frame: 16 bytes without pointers.
type Frame Fields

// Fields is the underlying type of both Frame and frame.Frame.
type Fields = struct {
	value uint64
	owner Owner  // of every handle in the frame
	tag   uint32 // the category's index plus one, above the Kind
}

// MakeFrame returns a frame that has no category of its own.
func MakeFrame(kind Kind, owner Owner, value uint64) Frame {
	return Frame{value, owner, uint32(kind)}
}

// WithCategory returns f in category c, or in none if c is zero.
func (f Frame) WithCategory(c Ref[Categories]) Frame {
	kind := f.Kind()
	absolute := MakeFrame(kind, 0, 0).IsPlainAbsolute()
	switch {
	case c.owner == 0 && absolute:
		return MakeFrame(kind, 0, f.value)
	case c.owner == 0:
		return MakeFrame(kind, f.owner, f.value)
	case !absolute && c.owner != f.owner:
		return MakeFrame(Mixed, f.owner, f.value)
	}
	return Frame{f.value, c.owner, (c.index+1)<<kindBits | uint32(kind)}
}

// IsPlainAbsolute reports whether f is an absolute address with no category.
// Such a frame holds no handle, so there is nothing else to check.
func (f Frame) IsPlainAbsolute() bool {
	return f.tag-uint32(InstructionPointer) <= uint32(AdjustedReturnAddress-InstructionPointer)
}

// Kind returns the meaning of the value.
func (f Frame) Kind() Kind { return Kind(f.tag) }

// Value returns the payload.
func (f Frame) Value() uint64 { return f.value }

// Words returns the memory of the frames, which has no padding and no pointers, so that it
// can be hashed without a copy. Equal words mean equal frames.
func Words[F ~Fields](frames []F) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(frames))), 2*len(frames))
}

// Owner returns the profile whose handles f holds, or zero.
func (f Frame) Owner() Owner { return f.owner }

// Category returns the index of the frame's own category plus one, or zero.
func (f Frame) Category() uint32 { return f.tag >> kindBits }

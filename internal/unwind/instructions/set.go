package instructions

// Code returns the bytes from an address on: at least a whole instruction if
// there is one, and nil if they cannot be read. They are valid until the next call.
type Code func(address uint64) []byte

// MaxSize is the length of the longest instruction.
const MaxSize = 15

// A Set is the instruction set of a kind of CPU.
type Set struct {
	// numbers has the DWARF number of each register that is followed.
	numbers [followed]uint8
	// execute applies the instruction at pc to s.
	execute func(s *state, code []byte, pc uint64) flow
	// followsCall reports whether a call instruction ends at an address.
	followsCall func(code Code, address uint64) bool
	// pushedByCall is how far a call instruction moves the stack pointer.
	pushedByCall int64
}

// FollowsCall reports whether an address comes just after a call instruction.
func (set *Set) FollowsCall(code Code, address uint64) bool { return set.followsCall(code, address) }

// A flow says where execution goes after an instruction.
type flow struct {
	kind         flowKind
	next, target uint64
}

type flowKind uint8

const (
	stops    flowKind = iota // it traps, goes to an address that we do not know, or cannot be decoded
	goesOn                   // to next
	branches                 // to next or to target
	calls                    // and comes back to next, if at all
	returns                  // to the address in the link register, where amd64 is made to put it too
)

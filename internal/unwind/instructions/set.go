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
	execute    func(s *state, code []byte, pc uint64) flow
	callBefore func(code Code, address uint64) (target uint64, isCall bool)
	// pushedByCall is how far a call instruction moves the stack pointer.
	pushedByCall int64
}

// CallBefore reports whether a call instruction ends at an address. The target is 0 unless the instruction holds it.
func (set *Set) CallBefore(code Code, address uint64) (target uint64, isCall bool) {
	return set.callBefore(code, address)
}

// IsComputedJump reports whether the instruction at an address jumps to where a register says.
func (set *Set) IsComputedJump(code Code, address uint64) bool {
	return set.execute(new(state), code(address), address).kind == jumpsAnywhere
}

// A flow says where execution goes after an instruction.
type flow struct {
	kind         flowKind
	next, target uint64
}

type flowKind uint8

const (
	stops         flowKind = iota // it traps, or cannot be decoded
	goesOn                        // to next
	jumps                         // to target
	jumpsAnywhere                 // to an address that it computes
	branches                      // to next or to target
	calls                         // and comes back to next, if at all
	returns                       // to the address in the link register, where amd64 is made to put it too
)

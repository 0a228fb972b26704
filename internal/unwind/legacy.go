package unwind

import (
	"github.com/fxprof/fxprof/internal/object"
	"github.com/fxprof/fxprof/internal/object/elffile"
)

// NewModule is the former ForBinary.
func NewModule(f *elffile.File) *Module {
	b, err := object.New(f, "", object.Search{})
	if err != nil {
		return nil
	}
	return ForBinary(b)
}

// Code is the former Space.
type Code interface {
	At(address uint64) (m *Module, rel uint32, ok bool)
}

// A Snapshot is the former State.
type Snapshot struct {
	Registers []uint64
	Stack     []byte
	Chain     []uint64
}

// An Unwinder is the former Walker.
type Unwinder struct {
	Arch *Arch

	code   Code
	walker Walker[struct{}]
	frames []uint64
}

// At implements Space.
func (u *Unwinder) At(address uint64) (Place[struct{}], bool) {
	m, rel, ok := u.code.At(address)
	return Place[struct{}]{Module: m, Rel: rel}, ok
}

var perfOrder = map[*Arch][]int{amd64: {0, 3, 2, 1, 4, 5, 6, 7, PC, 8, 9, 10, 11, 12, 13, 14, 15}, arm64: arm64SignalFrame.registers}

// Unwind is the former Walk.
func (u *Unwinder) Unwind(code Code, s Snapshot) (frames []uint64, whole bool) {
	state := State{Stack: s.Stack, Chain: s.Chain}
	if order := perfOrder[u.Arch]; len(order) == len(s.Registers) {
		for i, n := range order {
			state.Registers.Set(n, s.Registers[i])
		}
	}
	u.code, u.walker.Arch, u.frames = code, u.Arch, u.frames[:0]
	found, end := u.walker.Walk(u, &state)
	for _, f := range found {
		u.frames = append(u.frames, f.Address)
	}
	return u.frames, end == Whole
}

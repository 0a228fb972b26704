package recorder

import (
	"fmt"
	"slices"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/perfevent"
	"github.com/fxprof/fxprof/internal/unwind"
	"github.com/fxprof/fxprof/profile"
)

// truncated is the root of a stack whose real root was not reached.
const truncated = "[truncated]"

func (b *Builder) stack(proc *process, s *perfevent.Sample) profile.Stack {
	user, whole := b.unwinder.Unwind(&proc.code, unwind.Snapshot{Registers: s.Registers, Stack: s.Stack, Chain: s.User})
	if len(user) == 1 && len(s.Kernel) > 0 {
		// During an exec, the registers are still those of the old program.
		if _, _, mapped := proc.code.find(user[0]); !mapped {
			user, whole = nil, true
		}
	}
	frames := b.frames[:0]
	if !whole {
		frames = append(frames, b.label(truncated, b.categories.user))
		b.warnOfSmallCopy(proc)
	}
	for _, address := range slices.Backward(user) {
		frames = append(frames, b.userFrame(proc, address))
	}
	for i, address := range slices.Backward(s.Kernel) {
		f := frame.ReturnAddress(address)
		if i == 0 {
			f = frame.InstructionPointer(address)
		}
		frames = append(frames, f.WithCategory(b.categories.kernel))
	}
	b.frames = frames
	return proc.InternStack(frames)
}

func (b *Builder) userFrame(proc *process, address uint64) frame.Frame {
	if b.bolt != nil {
		if m, rel, _ := proc.code.find(address); m.toOriginal != nil {
			if before, ok := m.toOriginal(rel); ok {
				return frame.RelativeAddressFromAdjustedReturnAddress(b.bolt.handle, before)
			}
		}
	}
	return frame.AdjustedReturnAddress(address)
}

func (b *Builder) label(name string, c profile.Category) frame.Frame {
	return frame.Label(b.profile.InternString(name)).WithCategory(c)
}

func (b *Builder) warnOfSmallCopy(proc *process) {
	if exe := proc.code.executable; b.options.ForPureGo && exe != nil && !exe.pureGo {
		b.options.ForPureGo = false // once is enough
		b.options.Warn(fmt.Sprintf("the stacks of %s are cut short: we chose frame pointers for a Go program, and this child is not one; use --unwind dwarf", proc.Name()))
	}
}

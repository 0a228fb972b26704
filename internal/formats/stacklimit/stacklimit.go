// Package stacklimit refuses input that is small but stands for a vast number of frames.
package stacklimit

import (
	"fmt"

	"github.com/fxprof/fxprof/profile"
)

// MaxStacks is lower than what a profile can hold, so that a report on so many fits in memory.
const MaxStacks = 1 << 23

// CheckDepth fails for a stack of too many frames.
func CheckDepth(depth int) error {
	if depth > profile.MaxStackDepth {
		return fmt.Errorf("a stack is deeper than the limit of %d frames", profile.MaxStackDepth)
	}
	return nil
}

// A Tally adds up the depths of the samples that are read.
type Tally struct {
	MaxFrames int64
	frames    int64
}

// Add counts a sample of p, and fails once any limit is passed.
func (t *Tally) Add(p *profile.Profile, depth int) error {
	t.frames += int64(depth)
	if t.frames > t.MaxFrames {
		return fmt.Errorf("its stacks have more than the limit of %d frames in all", t.MaxFrames)
	} else if p.StackCount() > MaxStacks {
		return fmt.Errorf("its call tree has more than the limit of %d nodes", MaxStacks)
	}
	return CheckDepth(depth)
}

package object

import "github.com/fxprof/fxprof/internal/object/ehframe"

// Frames returns the unwind rules in the binary's own file, or nil.
func (b *Binary) Frames() *ehframe.Table { return b.frames() }

// DebugFileFrames returns the unwind rules in the binary's debug file, or nil.
func (b *Binary) DebugFileFrames() *ehframe.Table { return b.debugFileFrames() }

func (b *Binary) readFrames() *ehframe.Table { return ehframe.FromFile(b.ELF()) }

func (b *Binary) readDebugFileFrames() *ehframe.Table {
	if debug := b.DebugFile(); debug != nil {
		return ehframe.FromFile(debug)
	}
	return nil
}

package frame_test

import (
	"fmt"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

func Example() {
	p := profile.New(profile.Options{})
	lib := p.InternLibrary(library.LibraryInfo{Name: "libc.so.6"})
	stack := p.AddProcess("server", 4242, 0).InternStack([]frame.Frame{
		frame.Label(p.InternString("collect")).WithCategory(p.InternCategory("GC", profile.Red)),
		frame.RelativeAddressFromReturnAddress(lib, 0x2_7040),
		frame.InstructionPointer(0x7f00_0000_1000),
	})
	for _, f := range p.DescribeStack(stack) {
		fmt.Printf("%s %q\n", f.Function, f.Module)
	}
	// Output:
	// collect ""
	// 0x2703f "libc.so.6"
	// 0x7f0000001000 ""
}

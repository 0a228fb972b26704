package native_test

import (
	"fmt"
	"log"
	"os"
	"path"
	"reflect"
	"runtime"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/native"
)

// The sample here is a chain of return addresses, such as an eBPF program gets from
// bpf_get_stack. For registers and a copy of the stack, see examples/ptrace.
func ExampleMachine() {
	machine := native.NewMachine(native.Options{})
	defer machine.Close()
	target, err := machine.Attach(os.Getpid())
	if err != nil {
		log.Fatal(err)
	}
	p := profile.New(profile.Options{Product: "self", Start: time.Now()})
	proc := p.AddProcess("self", os.Getpid(), 0)

	var sample native.Sample
	var callers [32]uintptr
	for _, address := range callers[:runtime.Callers(1, callers[:])] {
		sample.Chain = append(sample.Chain, uint64(address))
	}
	stack := proc.InternStack(target.Unwind(p, sample))
	proc.AddThread("main", os.Getpid(), 0).AddSample(0, stack, 0)

	for _, warning := range machine.Symbolicate(p) {
		log.Print(warning)
	}
	frames := p.DescribeStack(stack)
	fmt.Println(frames[0].Function)
	fmt.Println(path.Base(frames[len(frames)-1].Function))
	// Output:
	// runtime.goexit
	// native_test.ExampleMachine
}

// A profile that holds only addresses gets its names later, or on another machine.
func ExampleSymbolicate() {
	executable, _ := os.Executable()
	info, err := library.FromFile(executable)
	if err != nil {
		log.Fatal(err)
	}
	p := profile.New(profile.Options{})
	address := uint64(reflect.ValueOf(os.Getpid).Pointer()) - info.BaseAVMA
	leaf := frame.RelativeAddressFromInstructionPointer(p.InternLibrary(info), uint32(address))
	stack := p.AddProcess("self", 1, 0).InternStack([]frame.Frame{leaf})

	for _, warning := range native.Symbolicate(p, native.Options{}) {
		log.Print(warning)
	}
	fmt.Println(p.DescribeStack(stack)[0].Function)
	// Output: os.Getpid
}

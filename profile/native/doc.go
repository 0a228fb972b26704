// Package native gives stacks and names to a profiler of native code that takes its
// own samples on Linux, whether by eBPF, ptrace or perf_event. It is made of the same
// parts as package record, which takes the samples too.
//
// A [Machine] opens each binary once, however many processes map it. A [Process]
// turns registers and a copy of a stack into frames, with or without frame pointers:
//
//	machine := native.NewMachine(native.Options{})
//	defer machine.Close()
//	target, err := machine.Attach(pid)
//	...
//	frames := target.Unwind(p, native.Sample{Registers: registers, Stack: stack})
//	thread.AddSample(t, process.InternStack(frames), cpu)
//	...
//	warnings := machine.Symbolicate(p)
//
// Names come from a process's binaries, even in a container or after they were
// deleted, and from their debug files; from the vdso; from the kernel, its modules and
// its BPF programs; and from a runtime's jitdump or /tmp/perf-PID.map.
//
// [Symbolicate] needs no process. It names a profile from any source by its libraries'
// ids, and works on every operating system.
package native

// Command ptrace is a sampler of its own. Given a program's path and arguments, it
// stops the program's main thread every 2 ms, and writes the stacks to ptrace.json.gz.
package main

import (
	"log"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/native"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: ptrace PATH [ARGUMENT...]")
	}
	runtime.LockOSThread() // A tracer is one thread.
	p := profile.New(profile.Options{Product: "ptrace", Start: time.Now(), Interval: 2 * time.Millisecond})
	pid, err := syscall.ForkExec(os.Args[1], os.Args[1:], &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Ptrace: true}})
	check(err)
	var status syscall.WaitStatus
	syscall.Wait4(pid, &status, 0, nil)
	machine := native.NewMachine(native.Options{})
	defer machine.Close()
	target, err := machine.Attach(pid)
	check(err)
	proc := p.AddProcess(os.Args[1], pid, 0)
	th := proc.AddThread("main", pid, 0)

	for stack := make([]byte, 32<<10); status.Stopped(); syscall.Wait4(pid, &status, 0, nil) {
		var raw syscall.PtraceRegs
		check(syscall.PtraceGetRegs(pid, &raw))
		registers := native.PtraceRegisters(raw)
		frames := target.Unwind(p, native.Sample{Registers: registers, Stack: target.ReadStack(stack, registers.SP)})
		th.AddSample(time.Since(p.Options().Start), proc.InternStack(frames), 0)
		signal := status.StopSignal()
		if signal == syscall.SIGSTOP || signal == syscall.SIGTRAP {
			signal = 0 // It is ours, and the program must not see it.
		}
		check(syscall.PtraceCont(pid, int(signal)))
		time.Sleep(p.Options().Interval)
		syscall.Tgkill(pid, pid, syscall.SIGSTOP)
	}
	for _, warning := range machine.Symbolicate(p) {
		log.Print(warning)
	}
	check(p.WriteFile("ptrace.json.gz"))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

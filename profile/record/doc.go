// Package record samples programs with Linux's perf_event, and returns a profile
// that has its own function names. It needs no frame pointers, no hardware
// counters and no other tool.
//
//	cmd := exec.Command("make", "-j8")
//	r, err := record.Start(cmd, record.Options{})
//	if err != nil {
//		return err
//	}
//	cmd.Wait()
//	p, err := r.Stop()
//
// [Attach] records processes that are already running. Given os.Getpid(), it shows
// a Go program its own kernel and C frames. [AttachCgroup] records a container or
// a service, and [AttachHost] the whole machine.
//
// A [Recording] can be paused and resumed, and hands out a [Snapshot] while it
// runs. Whatever makes a profile partial or doubtful is reported as a [Warning].
//
// The package prints nothing, and leaves the signal handlers and the priority of
// its process alone. It builds everywhere. Recording needs Linux on amd64 or arm64,
// and fails elsewhere with an error that wraps [errors.ErrUnsupported].
package record

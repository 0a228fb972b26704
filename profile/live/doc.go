// Package live lets a Go program profile itself, on any system and without privileges.
//
//	recording, err := live.Start()
//	defer recording.Save("profile.json.gz")
//
// The profile is a timeline with CPU samples, what each goroutine waited for,
// garbage collections, the heap, and the tasks, regions and logs of runtime/trace.
// Package traceconv describes it. [Handler] serves one over HTTP, and a
// [FlightRecorder] keeps the last few seconds until something goes wrong.
//
// CPU samples come from the runtime's CPU profiler, which this package starts
// unless it is running already. While it runs, runtime/pprof cannot start it again.
// [Options] can leave it alone, or set its rate.
//
// The labels of runtime/pprof come without times. A [Recording] has them in the sample
// type "labelled_cpu", beside the timeline.
package live

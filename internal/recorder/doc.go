// Package recorder turns perf_event records into a profile, whether they come
// from the kernel or from a perf.data.
//
// A [Builder] hands each record to one of its parts:
//
//   - tasks follows processes and threads from their start to their end;
//   - a code.Catalog knows what each process has mapped, and names it in the end;
//   - stacks unwinds a sample and interns the result;
//   - measures says what sample type an event is, and how it is weighed;
//   - the timeline decides what samples, CPU time, waits and gaps a thread gets, by the thread's clock;
//   - the store keeps all that in segments, which are profiles of a stretch of time.
//
// A [Snapshot] joins segments into the profile that is saved.
package recorder

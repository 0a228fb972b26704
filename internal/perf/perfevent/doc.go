// Package perfevent samples processes through Linux's perf_event interface.
//
// Decoding is portable and separate from I/O. Only the Session, which opens
// events and drains their rings, needs Linux.
package perfevent

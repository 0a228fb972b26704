// Package jsonstream writes and reads JSON a value at a time. It exists for the
// columns of a profile, which hold millions of numbers: a general encoder needs
// them all in memory, and spends most of its time on floats that we can print
// and parse exactly as fixed point.
package jsonstream

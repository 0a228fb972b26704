// Package gotab reads the function table, the pclntab, that every Go program
// carries even when it is stripped. Unlike debug/gosym it knows inlined calls
// and the sizes of frames. It takes the 64-bit layouts of Go 1.20 to 1.27, and
// refuses a table that does not make sense in them.
package gotab

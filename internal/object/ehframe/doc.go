// Package ehframe reads .eh_frame and .debug_frame, the tables that say for each
// instruction where its function's caller can be found. It takes 64-bit
// little-endian files.
//
//	function, found := ehframe.FromFile(file).Find(address)
//	row, ok := function.Row(address)
package ehframe

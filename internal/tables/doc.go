// Package tables is the storage behind a profile: compact columns, sets that
// number their members, the tree of stacks, and address mappings. The large ones
// hold no pointers, so the garbage collector never scans them.
package tables

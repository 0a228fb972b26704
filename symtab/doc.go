// Package symtab turns addresses into names.
//
// A [SymbolTable] holds the functions of one library. Give it to a profile in
// library.LibraryInfo, and the library's frames are named when the profile is
// written:
//
//	table := symtab.New([]symtab.Symbol{{Address: 0x2_7000, Size: 0x80, Name: "memcpy"}})
//
// [ParseKallsyms] makes the tables of the Linux kernel and its modules, and
// [ParsePerfMap] reads the names of JIT code.
// A [Resolver] is a richer source of names, with files, lines and inlined calls.
package symtab

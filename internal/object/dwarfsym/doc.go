// Package dwarfsym finds the functions, lines and inlined calls at addresses in
// DWARF 2 to 5. It parses only the compilation units that the addresses are in.
//
// It follows DWARF into other files: the supplementary file that dwz makes, and the
// .dwo and .dwp files of split DWARF. The standard library's debug/dwarf cannot, as
// it lacks their forms and takes all sections from one file, so this package has its
// own reader of the few attributes that names and lines need.
package dwarfsym

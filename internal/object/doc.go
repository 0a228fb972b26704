// Package object holds a binary open for everything that reads it: the unwinder,
// the naming of addresses, and the server of source text.
//
//	b, err := object.Find(info, object.Search{SymbolDirs: dirs})
//	if err != nil {
//		return err
//	}
//	defer b.Close()
//	resolutions, err := b.Resolve(addresses)
//
// A [Binary] reads each of its tables once, when the table is first needed. It
// also finds the other files in which a toolchain may have left them. Each format
// has a parser in a package beneath this one.
package object

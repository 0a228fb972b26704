// Package debuginfo finds the symbols of a library on disk.
//
// A [Resolver] plugs into Profile.Symbolicate:
//
//	for lib, info := range p.Libraries() {
//		r, err := debuginfo.Open(info, debuginfo.Options{})
//		if err != nil {
//			continue // its frames stay addresses
//		}
//		err = p.Symbolicate(lib, r)
//		r.Close()
//	}
//
// It reads the symbol tables of ELF files, in pure Go and on any system.
// A file that is not the build that the library's ids name is never used.
package debuginfo

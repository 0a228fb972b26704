// Package library describes the executables and shared libraries whose code
// appears in a profile.
//
// A [LibraryInfo] says what a library is and where it is mapped. Fill one in by
// hand, or read it from an ELF, Mach-O or PE file:
//
//	info, err := library.FromMapping("/usr/lib/libc.so.6", library.Range{Start: start, End: end}, offset)
//	if err != nil {
//		return err
//	}
//	libc := proc.AddLibrary(info)
//
// [DetectLanguage] tells Go, Rust and C++ apart. To name addresses, see package
// library/debuginfo.
package library

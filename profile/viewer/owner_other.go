//go:build !unix

package viewer

import "io/fs"

// belongsToUser is false where ELF binaries do not run: one that lies here came from elsewhere.
func belongsToUser(fs.FileInfo) bool { return false }

// Package hexname spells the name that a function has while only its address is known.
package hexname

import (
	"strconv"
	"strings"
)

const prefix = "0x"

// Of returns the name of an address.
func Of(address uint64) string { return prefix + strconv.FormatUint(address, 16) }

// IsOf reports whether name is that of the address. It does not allocate.
func IsOf(name string, address uint64) bool {
	var room [16]byte
	return Is(name) && name[len(prefix):] == string(strconv.AppendUint(room[:0], address, 16))
}

// Is reports whether name starts as an address does.
func Is(name string) bool { return strings.HasPrefix(name, prefix) }

package library

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A DebugID identifies the debug information of one build of a library: a GUID
// and an age. Symbol servers look libraries up by it. The zero DebugID is "none".
type DebugID struct {
	guid [16]byte // in the order in which it is printed
	age  uint32
}

// ParseDebugID reads the form that [DebugID.String] writes, or the dashed form
// "eb5691c8-bfda-9f85-4ee7-0cb0c303004d-1". Either may be in any letter case
// and may leave out an age of 0.
func ParseDebugID(s string) (DebugID, error) {
	var id DebugID
	digits := strings.ReplaceAll(s, "-", "")
	const guidDigits = 2 * len(id.guid)
	if len(digits) >= guidDigits {
		_, guidErr := hex.Decode(id.guid[:], []byte(digits[:guidDigits]))
		age, ageErr := strconv.ParseUint("0"+digits[guidDigits:], 16, 32)
		if guidErr == nil && ageErr == nil {
			id.age = uint32(age)
			return id, nil
		}
	}
	return DebugID{}, fmt.Errorf("debug id %.80q is not 32 hexadecimal digits and an age of up to 8 more", s)
}

// String returns the Breakpad form: the GUID in upper-case hexadecimal, then the age.
func (id DebugID) String() string {
	return fmt.Sprintf("%X%x", id.guid[:], id.age)
}

// MarshalText returns the form of [DebugID.String].
func (id DebugID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads the forms of [ParseDebugID].
func (id *DebugID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseDebugID(string(text))
	return err
}

// debugIDFrom cuts or pads an identifier to a GUID. The first three fields of a
// GUID are numbers, which a little-endian file stores backwards.
func debugIDFrom(identifier []byte, littleEndian bool) DebugID {
	var id DebugID
	copy(id.guid[:], identifier)
	if littleEndian {
		slices.Reverse(id.guid[0:4])
		slices.Reverse(id.guid[4:6])
		slices.Reverse(id.guid[6:8])
	}
	return id
}

// A CodeID identifies one build of a library's own file: the whole build id in
// ELF, the UUID in Mach-O, the time stamp and image size in PE.
// The zero CodeID is "none".
type CodeID struct{ text string }

// ParseCodeID reads hexadecimal digits. It keeps their letter case, which
// differs between the file formats. The empty string is the zero CodeID.
func ParseCodeID(s string) (CodeID, error) {
	if strings.Trim(s, "0123456789abcdefABCDEF") != "" {
		return CodeID{}, fmt.Errorf("code id %.80q is not hexadecimal", s)
	}
	return CodeID{s}, nil
}

// String returns the id in hexadecimal, or "" for the zero CodeID.
func (id CodeID) String() string { return id.text }

// MarshalText returns the form of [CodeID.String].
func (id CodeID) MarshalText() ([]byte, error) { return []byte(id.text), nil }

// UnmarshalText reads the form of [ParseCodeID].
func (id *CodeID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseCodeID(string(text))
	return err
}

// IDsFromBuildID returns both ids of a little-endian ELF file, given the bytes
// of its GNU build id.
func IDsFromBuildID(buildID []byte) (DebugID, CodeID) {
	return debugIDFrom(buildID, true), CodeID{hex.EncodeToString(buildID)}
}

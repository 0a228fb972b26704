package viewer

import (
	"fmt"
	"strconv"
	"strings"
)

// A hex is a number that the viewer writes as "0x1a2b".
type hex uint32

func (h hex) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%#x", uint32(h)), nil }

func (h *hex) UnmarshalText(text []byte) error {
	digits, ok := strings.CutPrefix(strings.ToLower(string(text)), "0x")
	n, err := strconv.ParseUint(digits, 16, 32)
	if !ok || err != nil {
		return fmt.Errorf("%.40q is not an address such as 0x1a2b", text)
	}
	*h = hex(n)
	return nil
}

package perfevent

// RegisterMask returns the user registers that unwinding needs on an architecture,
// which is named as in GOARCH. It is 0 for one whose stacks cannot be unwound.
func RegisterMask(goarch string) uint64 {
	switch goarch {
	case "amd64":
		return 0xff_01ff // all but the flags and the segments
	case "arm64":
		return 1<<33 - 1 // x0 to x30, sp and pc
	}
	return 0
}

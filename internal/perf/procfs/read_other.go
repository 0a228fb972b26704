//go:build !linux

package procfs

func readBriefly(string, []byte) []byte { return nil }

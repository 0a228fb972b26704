package testenv

import (
	"debug/elf"
	"slices"
	"testing"
)

// Symbol returns the first symbol of a name in an ELF file, which must have one.
func Symbol(t testing.TB, path, name string) elf.Symbol {
	t.Helper()
	file, err := elf.Open(path)
	Must(t, err)
	defer file.Close()
	symbols, err := file.Symbols()
	Must(t, err)
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("%s has no %s", path, name)
	}
	return symbols[i]
}

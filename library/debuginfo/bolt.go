package debuginfo

import (
	"encoding/hex"
	"fmt"

	"github.com/fxprof/fxprof/symtab"
)

// BeforeBOLT translates a relative address in a binary that llvm-bolt optimised
// with -enable-bat. It returns the name of the symbol that the code belonged to,
// and its offset from the start of that function in the original binary. Step a
// return address back first. It returns false for code that BOLT did not rewrite.
func (r *Resolver) BeforeBOLT(rel uint32) (function string, offset uint32, ok bool) {
	parent, offset, ok := r.beforeBOLT(rel)
	return parent.Name, offset, ok
}

func (r *Resolver) beforeBOLT(rel uint32) (parent symtab.Symbol, offset uint32, ok bool) {
	if r.load(); r.bolt == nil {
		return parent, 0, false
	}
	part, ok := r.symbolTable().Lookup(rel)
	fragment := r.bolt[r.base()+uint64(part.Address)]
	if !ok || fragment == nil {
		return parent, 0, false
	}
	parent, ok = r.symbols.Lookup(uint32(fragment.Parent - r.base()))
	return parent, fragment.Translate(rel - part.Address), ok
}

// MapToOriginal returns a function that turns this library's relative addresses
// into those of the binary that BOLT made it from, whose lines and inlined calls
// then apply. It fails unless original is that binary: BOLT flips the last bit of
// the build id.
func (r *Resolver) MapToOriginal(original *Resolver) (func(rel uint32) (uint32, bool), error) {
	if r.load(); r.bolt == nil {
		return nil, fmt.Errorf("%s has no BOLT address translation: run llvm-bolt with -enable-bat", r.path)
	}
	id, _ := hex.DecodeString(original.codeID.String())
	if len(id) > 0 {
		id[len(id)-1] ^= 1
	}
	if len(id) == 0 || hex.EncodeToString(id) != r.codeID.String() {
		return nil, fmt.Errorf("%s was not made from %s: their build ids are %q and %q", r.path, original.path, r.codeID, original.codeID)
	}
	original.load()
	original.symbolTable()
	r.symbolTable()

	// The note has no original addresses, so functions are matched by name. Static
	// ones can share a name, and rarely a file's name too; those are left out.
	type key struct{ name, file string }
	const ambiguous = 0
	starts := map[key]uint64{}
	for _, f := range original.functions {
		if earlier, seen := starts[key{f.name, f.file}]; seen && earlier != f.start {
			f.start = ambiguous
		}
		starts[key{f.name, f.file}] = f.start
	}
	originalStart := map[uint64]uint64{}
	for _, f := range r.functions {
		if start := starts[key{f.name, f.file}]; start != ambiguous {
			originalStart[f.start] = start
		}
	}
	return func(rel uint32) (uint32, bool) {
		symbol, offset, ok := r.beforeBOLT(rel)
		if !ok { // a function that BOLT skipped is where it was
			symbol, ok = r.symbols.Lookup(rel)
			offset = rel - symbol.Address
			ok = ok && originalStart[r.base()+uint64(symbol.Address)] == r.base()+uint64(symbol.Address)
		}
		start, known := originalStart[r.base()+uint64(symbol.Address)]
		before := uint32(start-original.base()) + offset
		// Code that BOLT added can translate to past the function's end.
		found, _ := original.symbols.Lookup(before)
		return before, ok && known && original.base()+uint64(found.Address) == start
	}, nil
}

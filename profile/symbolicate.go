package profile

import (
	"fmt"
	"slices"

	"github.com/fxprof/fxprof/internal/processed"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/symtab"
)

// Symbolicate asks r for the function, file, line and inlined calls of the
// library's addresses. It asks about each distinct address once, and only about
// those that no earlier call has named; if there are none, r is not called.
// What r knows wins over the library's SymbolTable, and the other addresses stay
// as they were.
//
// The names are applied when the profile is walked or written, so stacks that
// were interned before stay valid. On an error, nothing changes.
func (p *Profile) Symbolicate(lib library.Handle, r symtab.Resolver) error {
	const call = "Symbolicate"
	if !p.isMade() {
		return errNoProfile
	}
	row, ok := p.libraryRow(call, lib)
	if ok && r == nil {
		p.misuse(call, "the Resolver for %q is nil", p.libraryIDs.Rows[row].Name)
	}
	if !ok || r == nil {
		return p.Err()
	}
	addresses := p.unresolvedAddresses(row)
	if len(addresses) == 0 {
		return nil
	}
	resolutions, err := r.Resolve(slices.Clone(addresses))
	if err == nil && len(resolutions) != len(addresses) {
		err = answerCountError(len(resolutions), len(addresses))
	}
	if err != nil {
		return fmt.Errorf("naming the addresses of %s: %w", p.libraryIDs.Rows[row].Name, err)
	}
	for i, resolution := range resolutions {
		chain := inlineChain(FrameInfo{Library: lib, Address: addresses[i]}, resolution)
		p.libraries[row].learn(addresses[i], p.makeSites(call, chain), false)
	}
	return nil
}

func answerCountError(answers, addresses int) error {
	return fmt.Errorf("the resolver gave %d answers for %d addresses", answers, addresses)
}

func (p *Profile) unresolvedAddresses(row uint32) []uint32 {
	p.indexLibraryFrames()
	lib := &p.libraries[row]
	addresses := slices.DeleteFunc(slices.Clone(lib.bareAddresses), func(address uint32) bool { return lib.resolved[address].chain != nil })
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// inlineChain returns the frames at an address, or nil if they have no name.
func inlineChain(at FrameInfo, r symtab.Resolution) []FrameInfo {
	locations := r.Locations
	if len(locations) == 0 {
		locations = []symtab.Location{{}}
	}
	if r.Symbol.Name == "" && locations[0].Function == "" {
		return nil
	}
	chain := make([]FrameInfo, len(locations))
	for depth, l := range locations {
		info := at
		info.Symbol, info.InlineDepth = r.Symbol, min(depth, processed.MaxInlineDepth)
		info.Symbol.Size = min(info.Symbol.Size, processed.MaxAddress)
		info.Function, info.File, info.Line, info.Column, info.StartLine = l.Function, l.File, l.Line, l.Column, l.StartLine
		info.StartFile = l.StartFile
		if depth > 0 && l.Function == "" {
			info.Function = "<inlined>" // the Symbol's name would be wrong here
		}
		chain[depth] = info
	}
	return chain
}

func (p *Profile) makeSites(call string, chain []FrameInfo) []site {
	sites := make([]site, len(chain))
	for i, info := range chain {
		sites[i] = p.makeSite(call, info)
	}
	return sites
}

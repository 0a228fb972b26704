package pprofconv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/hexname"
	"github.com/fxprof/fxprof/internal/processed"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// stacks turns stacks into pprof's locations. One location has a frame and all
// the calls that are inlined there.
type stacks struct {
	p   *profile.Profile
	out *pprof.Profile

	chains    map[profile.Stack]*chain
	sites     map[siteKey]*site
	functions map[pprof.Function]*pprof.Function
	libraries map[library.Handle]library.LibraryInfo
	places    map[string][]*place // by DebugPath
	mappings  map[pprof.Mapping]*pprof.Mapping
}

type chain struct {
	callers *chain
	*site
	locations []*pprof.Location // once a sample has had this stack
}

type site struct {
	frames   []profile.FrameInfo // outermost first
	location *pprof.Location     // once a sample has needed it
}

type siteKey struct {
	inlinedInto *site
	frame       frame.Frame
}

// A place is where a library was mapped.
type place struct {
	pprof.Mapping
	base   uint64
	madeUp bool
}

func newStacks(p *profile.Profile, out *pprof.Profile) *stacks {
	s := &stacks{
		p: p, out: out, chains: map[profile.Stack]*chain{{}: nil}, sites: map[siteKey]*site{}, functions: map[pprof.Function]*pprof.Function{},
		libraries: map[library.Handle]library.LibraryInfo{}, places: map[string][]*place{}, mappings: map[pprof.Mapping]*pprof.Mapping{},
	}
	files := map[string]string{}
	for lib, info := range p.Libraries() {
		s.libraries[lib], files[info.DebugPath] = info, info.Path
	}
	for info := range p.Infos() {
		file, inUse := files[info.Label]
		at := &place{Mapping: pprof.Mapping{File: file}}
		if _, err := fmt.Sscanf(info.Value.String(), mappingText, &at.Start, &at.Limit, &at.Offset, &at.base, &at.BuildID); err == nil && inUse && info.Section == mappingSection {
			s.places[info.Label] = append(s.places[info.Label], at)
			s.mapping(at)
		}
	}
	return s
}

// locations returns those of a stack, leaf first.
func (s *stacks) locations(stack profile.Stack) (locations []*pprof.Location) {
	leaf := s.chain(stack)
	if leaf == nil {
		return nil
	} else if leaf.locations != nil {
		return leaf.locations
	}
	for c := leaf; c != nil; c = c.callers {
		if c.location == nil {
			c.location = s.location(c.frames)
		}
		locations = append(locations, c.location)
	}
	leaf.locations = slices.Clone(locations)
	return leaf.locations
}

func (s *stacks) chain(stack profile.Stack) *chain {
	var pending []profile.Stack
	c, known := s.chains[stack]
	for ; !known; c, known = s.chains[stack] {
		pending = append(pending, stack)
		stack, _ = s.p.SplitStack(stack)
	}
	for _, stack := range slices.Backward(pending) {
		_, leaf := s.p.SplitStack(stack)
		if own := s.site(nil, leaf); c != nil && own.frames[0].InlineDepth > 0 && len(c.frames) <= processed.MaxInlineDepth {
			c = &chain{callers: c.callers, site: s.site(c.site, leaf)}
		} else {
			c = &chain{callers: c, site: own}
		}
		s.chains[stack] = c
	}
	return c
}

func (s *stacks) site(inlinedInto *site, f frame.Frame) *site {
	found := s.sites[siteKey{inlinedInto, f}]
	if found == nil {
		if found = (&site{frames: s.p.DescribeFrame(f)}); inlinedInto != nil {
			found.frames = slices.Concat(inlinedInto.frames, found.frames)
		}
		s.sites[siteKey{inlinedInto, f}] = found
	}
	return found
}

func (s *stacks) location(frames []profile.FrameInfo) *pprof.Location {
	l := &pprof.Location{ID: uint64(len(s.out.Location) + 1)}
	s.out.Location = append(s.out.Location, l)
	if leaf := frames[len(frames)-1]; leaf.Library != (library.Handle{}) {
		at := s.place(leaf)
		l.Mapping, l.Address = s.mapping(at), at.base+uint64(leaf.Address)
		unnamed := hexname.IsOf(leaf.Function, uint64(leaf.Address)) || hexname.IsOf(leaf.Function, l.Address)
		if unnamed && len(frames) == 1 && !at.madeUp && leaf.File == "" {
			return l // as it came, for pprof to name
		}
	}
	for _, f := range slices.Backward(frames) {
		l.Line = append(l.Line, pprof.Line{Function: s.function(f), Line: int64(f.Line), Column: int64(f.Column)})
	}
	if m := l.Mapping; m != nil {
		m.HasFunctions, m.HasInlineFrames = true, m.HasInlineFrames || len(frames) > 1
		m.HasFilenames, m.HasLineNumbers = m.HasFilenames || frames[0].File != "", m.HasLineNumbers || frames[0].Line != 0
	}
	return l
}

func (s *stacks) function(f profile.FrameInfo) *pprof.Function {
	// pprof shortens a name that equals the system's and looks like C++. That would merge overloads.
	key := pprof.Function{Name: f.Function, Filename: f.File, StartLine: int64(f.StartLine)}
	if !looksLikeCPP(f.Function) {
		key.SystemName = f.Function
	}
	if s.functions[key] == nil {
		added := key
		added.ID, s.functions[key] = uint64(len(s.out.Function)+1), &added
		s.out.Function = append(s.out.Function, &added)
	}
	return s.functions[key]
}

// place makes up an address for a library that did not come from pprof.
func (s *stacks) place(f profile.FrameInfo) *place {
	info := s.libraries[f.Library]
	key := info.DebugPath
	if places := s.places[key]; places != nil {
		i := slices.IndexFunc(places, func(at *place) bool { return at.base+uint64(f.Address)-at.Start < at.Limit-at.Start })
		return places[max(i, 0)]
	}
	if key = fmt.Sprint("\x00", f.Library); s.places[key] == nil {
		base := uint64(len(s.places)+1) << 32
		mapping := pprof.Mapping{Start: base, Limit: base + processed.MaxAddress + 1, File: cmp.Or(info.Path, info.Name), BuildID: info.CodeID.String()}
		s.places[key] = []*place{{mapping, base, true}}
	}
	return s.places[key][0]
}

// mapping returns nil for a place that is nowhere.
func (s *stacks) mapping(at *place) *pprof.Mapping {
	if s.mappings[at.Mapping] == nil && at.Mapping != (pprof.Mapping{}) {
		added := at.Mapping
		added.ID, s.mappings[at.Mapping] = uint64(len(s.out.Mapping)+1), &added
		s.out.Mapping = append(s.out.Mapping, &added)
	}
	return s.mappings[at.Mapping]
}

func looksLikeCPP(name string) bool {
	return strings.Contains(name, "::") || strings.ContainsAny(name, "<>") || strings.HasSuffix(name, ")") || strings.HasPrefix(name, "[")
}

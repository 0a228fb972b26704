package pprofconv

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/hexname"
	"github.com/fxprof/fxprof/internal/processed"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
)

// A library has only relative addresses, so the information panel keeps each
// mapping, under the DebugPath of its library.
const (
	mappingSection = "pprof mappings"
	mappingText    = "0x%x-0x%x, offset 0x%x, base 0x%x, build id %q"
)

// unmapped is the library of the addresses that have no mapping.
const unmapped = "[unknown]"

// locations turns pprof's locations into frames.
type locations struct {
	p         *profile.Profile
	libraries map[*pprof.Mapping]library.LibraryInfo
	handles   map[placement]library.Handle
	done      map[*pprof.Location][]frame.Frame
}

type placement struct {
	mapping *pprof.Mapping
	base    uint64
}

func newLocations(p *profile.Profile, mappings []*pprof.Mapping) *locations {
	ls := &locations{p, map[*pprof.Mapping]library.LibraryInfo{nil: {Name: unmapped, DebugPath: unmapped}}, map[placement]library.Handle{}, map[*pprof.Location][]frame.Frame{}}
	for _, m := range mappings {
		ls.libraries[m] = describeMapping(m)
		ls.library(m, ls.libraries[m].BaseAVMA) // now, as pprof takes the first for the program
	}
	return ls
}

// describeMapping gives a DebugID only if the very file is at hand. Without its
// headers we have offsets in the file, which symbols may not count from.
func describeMapping(m *pprof.Mapping) library.LibraryInfo {
	if m.BuildID != "" {
		info, err := library.FromMapping(m.File, library.Range{Start: m.Start, End: m.Limit}, m.Offset)
		if err == nil && strings.EqualFold(info.CodeID.String(), m.BuildID) {
			return info
		}
	}
	info := library.LibraryInfo{BaseAVMA: m.Start, Path: m.File, DebugPath: m.File}
	if m.File != "" {
		info.Name, info.DebugName = path.Base(m.File), path.Base(m.File)
	}
	if m.Offset <= processed.MaxAddress { // a kernel's is its address
		info.BaseAVMA -= m.Offset
	}
	info.CodeID, _ = library.ParseCodeID(m.BuildID) // not every producer's is hexadecimal
	return info
}

func (ls *locations) library(m *pprof.Mapping, base uint64) library.Handle {
	lib, ok := ls.handles[placement{m, base}]
	if ok {
		return lib
	}
	info := ls.libraries[m]
	if base != info.BaseAVMA {
		info.DebugPath, info.DebugID = fmt.Sprintf("%s@%#x", info.DebugPath, base), library.DebugID{}
	}
	lib = ls.p.InternLibrary(info)
	ls.handles[placement{m, base}] = lib
	m = cmp.Or(m, new(pprof.Mapping))
	ls.p.AddInfo(profile.Info{
		Section: mappingSection, Label: info.DebugPath, Value: profile.Text(fmt.Sprintf(mappingText, m.Start, m.Limit, m.Offset, base, m.BuildID)),
	})
	return lib
}

// frames returns those of a location, outermost first.
func (ls *locations) frames(l *pprof.Location) []frame.Frame {
	if frames, ok := ls.done[l]; ok {
		return frames
	}
	var at profile.FrameInfo
	if l.Address != 0 || len(l.Line) == 0 {
		base := ls.libraries[l.Mapping].BaseAVMA
		if l.Address-base > processed.MaxAddress {
			base = l.Address &^ processed.MaxAddress
		}
		at.Library, at.Address = ls.library(l.Mapping, base), uint32(l.Address-base)
		if base != ls.libraries[l.Mapping].BaseAVMA { // the offset from a base of our own would mean nothing
			at.Function = hexname.Of(l.Address)
		}
	} else if l.Mapping != nil {
		at.Module = ls.libraries[l.Mapping].Name
	}
	var frames []frame.Frame
	for _, line := range slices.Backward(l.Line) {
		info := at
		info.InlineDepth, info.Line, info.Column = min(len(frames), processed.MaxInlineDepth), position(line.Line), position(line.Column)
		if f := line.Function; f != nil {
			info.Function, info.File, info.StartLine = cmp.Or(f.Name, f.SystemName, at.Function), f.Filename, position(f.StartLine)
		}
		frames = append(frames, ls.p.InternFrame(info))
	}
	if frames == nil {
		frames = append(frames, ls.p.InternFrame(at))
	}
	ls.done[l] = frames
	return frames
}

// position makes a line or a column unknown if the viewer cannot hold it.
func position(n int64) int {
	if n < 0 || n > math.MaxInt32 {
		return 0
	}
	return int(n)
}

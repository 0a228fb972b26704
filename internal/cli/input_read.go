package cli

import (
	"cmp"
	"fmt"

	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/convert"
)

// load returns the inputs merged, named and filtered.
func (in *inputFlags) load(paths ...string) (*profile.Profile, error) {
	var merged *profile.Profile
	var clocks clocks
	allAreNamed, someAreUntimed := true, false
	for _, path := range paths {
		file, err := openInput(path, in.timeout)
		if err != nil {
			return nil, err
		}
		p, err := in.read(file)
		file.Close()
		if err != nil {
			return nil, err
		}
		allAreNamed = allAreNamed && file.isNamed()
		someAreUntimed = someAreUntimed || p.Options().NoTimeAxis
		if merged == nil {
			merged = p
		} else {
			clocks.align(merged, p)
			merged.Merge(p)
		}
	}
	if someAreUntimed {
		in.sayUntimed(merged, inputNames(paths))
	}
	if !allAreNamed {
		in.symbols.addNames(merged)
	}
	return in.reshape(merged, inputNames(paths))
}

// read returns one input as it is.
func (in *inputFlags) read(file *openedInput) (*profile.Profile, error) {
	defer showProgress(file.progress)()
	p, err := convert.Read(file.content, convert.Options{
		Name: file.title, SampleType: in.sampleType, FoldedCounts: in.counts, AllMarkers: in.allMarkers,
		SymbolDirs: in.symbols.dirs, Debuginfod: in.symbols.debuginfod, Explain: in.symbols.explain(),
		Others:     []convert.Reader{in.symbols.otlpReader()},
		Recognized: func(f convert.Format) { file.format = f },
		Warn:       func(warning error) { sayf("%s: %v", file.name, withConversionAdvice(warning)) },
	})
	if p == nil { // Otherwise a note tells of any error.
		return nil, fmt.Errorf("%s: %w", file.name, withConversionAdvice(err))
	}
	in.sayNotes(p)
	return p, nil
}

// sayUntimed is for a profile of which some or all has no times.
func (in *inputFlags) sayUntimed(p *profile.Profile, name string) {
	switch o := p.Options(); {
	case !in.timeline:
	case o.NoTimeAxis:
		sayf("there are no times in %s, so the timeline means nothing: use the call tree and the flame graph", cmp.Or(o.ImportedFrom, name))
	default:
		say("some inputs have no times, so where their samples lie on the timeline means nothing")
	}
}

func (in *inputFlags) sayNotes(p *profile.Profile) {
	for note := range p.Notes() {
		in.sayOnce(note.Text)
	}
}

// sayOnce keeps what holds for many inputs from being said for each.
func (in *inputFlags) sayOnce(text string) {
	if in.said == nil {
		in.said = map[string]bool{}
	}
	if !in.said[text] {
		say(text)
	}
	in.said[text] = true
}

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
	allAreNamed := true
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
		if merged == nil {
			merged = p
		} else {
			merged.Merge(p)
		}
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
	if o := p.Options(); o.NoTimeAxis && in.timeline {
		in.sayOnce(fmt.Sprintf("there are no times in %s, so the timeline means nothing: use the call tree and the flame graph", cmp.Or(o.ImportedFrom, file.name)))
	}
	in.sayNotes(p)
	return p, nil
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

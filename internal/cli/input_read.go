package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/convert"
)

// read returns the inputs as they are, merged. The format is empty if there are several.
func (in *inputFlags) read(paths ...string) (*profile.Profile, convert.Format, error) {
	var merged *profile.Profile
	var format convert.Format
	var timeless string // the format of an input without times
	for _, path := range paths {
		p, f, err := in.readOne(path)
		if err != nil {
			return nil, "", err
		}
		if o := p.Options(); o.NoTimeAxis {
			timeless = cmp.Or(timeless, o.ImportedFrom, inputName(path))
		}
		if merged == nil {
			merged, format = p, f
		} else {
			merged.Merge(p)
			format = ""
		}
	}
	if in.timeline && timeless != "" {
		sayf("there are no times in %s, so the timeline means nothing: use the call tree and the flame graph", timeless)
	}
	sayNotes(merged, nil)
	return merged, format, nil
}

func (in *inputFlags) readOne(path string) (p *profile.Profile, format convert.Format, err error) {
	file, err := openInput(path, in.timeout)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	defer showProgress(file.progress)()
	p, err = convert.Read(file.reader(), convert.Options{
		Name: file.title, SampleType: in.sampleType, FoldedCounts: in.counts, AllMarkers: in.allMarkers, SymbolDirs: in.symbols.dirs,
		Recognized: func(f convert.Format) { format = f },
		Warn:       func(warning error) { sayf("%s: %v", file.name, withConversionAdvice(warning)) },
		Explain:    in.symbols.explain(),
	})
	if p != nil { // a note tells of any error
		return p, format, nil
	}
	failure := fmt.Errorf("%s: %w", file.name, withConversionAdvice(err))
	if only, ok := errors.AsType[*convert.ViewerOnlyError](err); ok && in.timeline {
		return nil, "", keepForViewer(only, failure)
	}
	return nil, "", failure
}

// A viewerOnly is the error for an input that can be passed to the viewer as it is.
type viewerOnly struct {
	error
	description string
	content     []byte // decompressed
}

// keepForViewer reads the rest of the input while it is open.
func keepForViewer(only *convert.ViewerOnlyError, failure error) error {
	const limit = 1 << 30
	if only.Content == nil {
		return failure
	}
	content, err := io.ReadAll(io.LimitReader(only.Content, limit+1))
	if err == nil && len(content) > limit {
		err = fmt.Errorf("it is larger than the limit of %d GiB", limit>>30)
	}
	if err != nil {
		return fmt.Errorf("%w; but %v", failure, err)
	}
	return viewerOnly{failure, only.Description, content}
}

// sayNotes says each of the profile's notes once, except those that were said.
func sayNotes(p *profile.Profile, said []profile.Note) {
	for note := range p.Notes() {
		if !slices.Contains(said, note) {
			say(note.Text)
			said = append(said, note)
		}
	}
}

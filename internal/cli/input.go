package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/internal/cli/filter"
	"github.com/fxprof/fxprof/internal/note"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/convert"
)

const inputDetails = `FILE is a processed profile (JSON), pprof, a Go execution trace, perf.data or
folded stacks, and may be compressed with gzip or zstd. "-" is standard input.`

// inputFlags are those of the commands that read a profile.
type inputFlags struct {
	sampleType, splitBy string
	allMarkers          bool
	filter              filter.Filter
	symbols             symbolFlags
	// lenient makes it a warning, not an error, if a filter names what the profile does not have.
	lenient bool
	// timeline says that the result goes to the viewer.
	timeline bool
}

func (in *inputFlags) declare(flags *pflag.FlagSet) {
	f := &in.filter
	flags.StringVar(&in.sampleType, "sample-type", "", "take one `TYPE` of sample, such as cpu, alloc_space or an event of perf's, or all; by default a pprof file's own choice, and all of any other")
	flags.StringVar(&in.splitBy, "split-by", "", "make a track for each value of a pprof file's `LABEL`")
	flags.BoolVar(&in.allMarkers, "all-markers", false, "merge none of a Go trace's markers, however many they are")
	flags.StringArrayVar(&f.Processes, "process", nil, "keep the process with this `NAME` or pid; it can be repeated")
	flags.StringArrayVar(&f.Threads, "thread", nil, "keep the thread with this `NAME` or tid; it can be repeated")
	flags.Var((*sections)(&f.Sections), "section", "keep section `N` of a recording that was paused, or last, or a range such as 2-4")
	flags.Var((*moment)(&f.From), "from", "keep the time from `D` on, counted from the start of the profile")
	flags.Var(lengthOf(&f.To), "to", "keep the time up to `D`")
	flags.StringArrayVarP(&f.Include, "include", "i", nil, "keep only samples with `FUNCTION` in their stack; it can be repeated")
	flags.StringArrayVarP(&f.Exclude, "exclude", "e", nil, "drop samples with `FUNCTION` in their stack; it can be repeated")
	in.symbols.declare(flags)
}

// check returns the one argument.
func (in *inputFlags) check(command string, args []string) (path string, err error) {
	if len(args) != 1 {
		return "", usagef("%s takes one FILE, not %d", command, len(args))
	}
	if f := in.filter; f.To != 0 && f.To <= f.From {
		return "", usagef("--to %v is not after --from %v", f.To, f.From)
	}
	return args[0], in.symbols.check()
}

// read returns the profile as it is in the file.
func (in *inputFlags) read(path string) (p *profile.Profile, format convert.Format, err error) {
	file, err := openInput(path)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	defer showProgress(file.progress)()
	p, err = convert.Read(file, convert.Options{
		Name: filepath.Base(inputName(path)), SampleType: in.sampleType, SplitBy: in.splitBy, AllMarkers: in.allMarkers, SymbolDirs: in.symbols.dirs,
		Recognized: func(f convert.Format) { format = f }, Warn: warnOfConversion, Explain: in.symbols.explain(),
	})
	if p == nil { // otherwise a note tells of the error
		return nil, format, fmt.Errorf("%s: %w", inputName(path), err)
	} else if in.splitBy != "" && format != convert.Pprof {
		return nil, format, fmt.Errorf("%s: --split-by is for pprof files, and this is none", inputName(path))
	}
	for _, text := range note.All(p, in.timeline) {
		say(text)
	}
	return p, format, nil
}

// refine names what can be named, and then filters.
func (in *inputFlags) refine(p *profile.Profile, format convert.Format, path string) (*profile.Profile, error) {
	defer showProgress(func() string { return "naming and filtering" })()
	if format == convert.JSON || format == convert.Pprof {
		in.symbols.addNames(p)
	}
	p, err := in.filter.Apply(p, func(missing error) error {
		if in.lenient {
			sayf("%s: %v", inputName(path), missing)
			return nil
		}
		return missing
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(path), err)
	}
	return p, nil
}

func (in *inputFlags) load(path string) (*profile.Profile, error) {
	p, format, err := in.read(path)
	if err != nil {
		return nil, err
	}
	return in.refine(p, format, path)
}

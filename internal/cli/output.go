package cli

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/formats/folded"
	"github.com/fxprof/fxprof/internal/measure"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/pprofconv"
)

// An outputFormat is one that we write.
type outputFormat struct {
	name    string
	endings []string
	binary  bool
	write   func(io.Writer, *profile.Profile) error
}

var (
	plainJSON     = outputFormat{"json", []string{".json"}, false, func(w io.Writer, p *profile.Profile) error { return writeProcessed(w, p, false) }}
	gzippedJSON   = outputFormat{"json.gz", []string{".json.gz"}, true, func(w io.Writer, p *profile.Profile) error { return writeProcessed(w, p, true) }}
	outputFormats = []outputFormat{
		plainJSON, gzippedJSON,
		{"pprof", []string{".pb.gz", ".pprof"}, true, pprofconv.Write},
		{"folded", []string{".folded"}, false, writeFolded},
	}
)

func formatOfPath(path string) (outputFormat, bool) {
	return findFormat(func(f outputFormat) bool {
		return slices.ContainsFunc(f.endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(path), ending) })
	})
}

func formatNamed(name string) (outputFormat, bool) {
	name = strings.TrimPrefix(strings.ToLower(name), ".")
	return findFormat(func(f outputFormat) bool { return f.name == name || slices.Contains(f.endings, "."+name) })
}

func findFormat(is func(outputFormat) bool) (outputFormat, bool) {
	if i := slices.IndexFunc(outputFormats, is); i >= 0 {
		return outputFormats[i], true
	}
	return outputFormat{}, false
}

// save replaces a file whole or not at all. "-" is standard output.
func save(path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(os.Stdout)
	}
	return safefile.Replace(path, write)
}

// checkWritable fails before the work is done, if save would after it.
func checkWritable(path string) error {
	if path == "-" {
		return nil
	}
	return safefile.CheckWritable(path)
}

func writeFolded(w io.Writer, p *profile.Profile) error {
	groups := measure.Groups(p)
	if len(groups) == 0 {
		return nil
	} else if len(groups) > 1 {
		sayf("folded stacks hold one sample type, so these are of %s: --sample-type chooses another, such as %s", groups[0].Type, groups[1].Type)
	}
	return folded.Write(w, p, groups[0])
}

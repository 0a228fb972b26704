package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/profile/convert"
	"github.com/fxprof/fxprof/profile/viewer"
)

var loadCommand = command{
	name: "load", arguments: "FILE [FLAGS]", summary: "open a profile in the Firefox Profiler",
	details: `Serves a profile to the viewer until Ctrl-C, along with the names, source and
assembly of its libraries. It listens on loopback only, and nothing is uploaded.

` + inputDetails,
	example: "sampler load cpu.pb.gz",
	setUp:   setUpLoad,
}

func setUpLoad(flags *pflag.FlagSet) func([]string) error {
	var view viewFlags
	var source sourceFlags
	in := inputFlags{timeline: true}
	view.declare(flags)
	source.declareDirs(flags)
	in.declare(flags)
	return func(args []string) error {
		path, err := in.check("load", args)
		if err == nil {
			err = view.check()
		}
		if err == nil {
			err = source.check()
		}
		if err != nil {
			return err
		}
		server, err := serveInput(&in, path, view.options(in.symbols.dirs, source))
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return keepServing(ctx, server)
	}
}

// serveInput serves a processed profile that needs no change as it is, so that the
// viewer gets what profile.Read leaves out too.
func serveInput(in *inputFlags, path string, options viewer.Options) (*viewer.Server, error) {
	p, format, err := in.read(path)
	if err != nil {
		return nil, err
	}
	if format == convert.JSON && path != "-" && in.filter.IsZero() && in.sampleType == "" {
		if content, err := readAgain(path); err == nil {
			return viewer.ServeFile(content, p, options)
		}
	}
	p, err = in.refine(p, format, path)
	if err != nil {
		return nil, err
	}
	return viewer.Serve(p, options)
}

// readAgain fails for a pipe.
func readAgain(path string) ([]byte, error) {
	file, err := safefile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

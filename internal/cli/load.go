package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/internal/fileio/compressed"
	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/input"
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
	in := inputFlags{timeline: true}
	view.declare(flags)
	in.declare(flags)
	return func(args []string) error {
		path, err := in.check("load", args)
		if err == nil {
			err = view.check()
		}
		if err != nil {
			return err
		}
		listener, err := view.listen()
		if err != nil {
			return err
		}
		defer listener.Close()
		p, format, err := in.read(path)
		if err != nil {
			return err
		}
		file := asItIs(path, format, &in)
		if file == nil {
			if p, err = in.refine(p, format, path); err != nil {
				return err
			}
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return view.serve(ctx, listener, p, file, in.symbols.dirs)
	}
}

// asItIs returns a processed profile that needs no change, so that the viewer gets
// what profile.Read leaves out too. It stays open, as a later save may replace it.
func asItIs(path string, format input.Format, in *inputFlags) *io.SectionReader {
	if format != input.Processed || path == "-" || !in.filter.IsZero() || in.sampleType != "" {
		return nil
	}
	file, err := safefile.Open(path)
	if err != nil {
		return nil
	}
	if stat, err := file.Stat(); err == nil && viewerReads(file) {
		return io.NewSectionReader(file, 0, stat.Size())
	}
	file.Close()
	return nil
}

// viewerReads is true for plain JSON, and for that under one layer of gzip.
func viewerReads(file io.Reader) bool {
	content, _, err := compressed.Gunzip(bufio.NewReader(file))
	if err != nil {
		return false
	}
	first, _ := bufio.NewReader(content).ReadByte()
	return first == '{'
}

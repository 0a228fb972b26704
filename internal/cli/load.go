package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/internal/fileio/decompress"
	"github.com/fxprof/fxprof/internal/fileio/textlines"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/viewer"
)

var loadCommand = command{
	name: "load", arguments: "FILE... [FLAGS]", summary: "open a profile in the Firefox Profiler",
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
		err := in.checkAll("load", args)
		if err == nil {
			err = view.check()
		}
		if err == nil {
			err = source.check()
		}
		if err != nil {
			return err
		}
		server, err := serveInputs(&in, args, view.options(in.symbols.dirs, source))
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return keepServing(ctx, server)
	}
}

func serveInputs(in *inputFlags, paths []string, options viewer.Options) (*viewer.Server, error) {
	if len(paths) == 1 && !in.changesProfile() {
		return serveWhole(in, paths[0], options)
	}
	p, err := in.load(paths...)
	if err != nil {
		return nil, err
	}
	return viewer.Serve(p, options)
}

// serveWhole passes on a file that the viewer reads, unless we can improve on it.
// The viewer then gets what [profile.Read] leaves out too.
func serveWhole(in *inputFlags, path string, options viewer.Options) (*viewer.Server, error) {
	file, err := openInput(path, in.timeout)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	readAgain := file.keep()
	p, err := in.read(file)
	if errors.Is(err, profile.ErrViewerOnly) {
		return serveUnread(file.name, readAgain, options)
	} else if err != nil {
		return nil, err
	}
	// The viewer asks the server for the names of a profile that says SymbolicateLater.
	o := p.Options()
	if o.NoTimeAxis {
		in.sayUntimed(p, file.name)
	}
	isFirefoxs := o.Product == "Firefox" && o.ImportedFrom == ""
	asItIs := file.isProcessed() && (isFirefoxs || opensOnGoroutines(p) || opensOnAll(p))
	leaveNames := asItIs && (isFirefoxs || o.SymbolicateLater) && !in.symbols.given()
	if !leaveNames && !file.isNamed() && in.symbols.addNames(p) {
		asItIs = false
	}
	if asItIs {
		if content, err := readAgain(); err == nil {
			return viewer.ServeFile(content, p, options)
		}
	}
	p, err = in.reshape(p, file.name)
	if err != nil {
		return nil, err
	}
	return viewer.Serve(p, options)
}

// opensOnAll reports whether the viewer's first call tree holds nearly all of the main sample type.
func opensOnAll(p *profile.Profile) bool {
	groups := p.SampleGroups()
	if len(groups) == 0 || len(groups) == 1 && len(groups[0].Threads) == 1 {
		return true
	}
	var selected, all float64
	for _, th := range groups[0].Threads {
		for s := range th.Samples() {
			all += math.Abs(s.Weight)
			if th.Visibility() == profile.Selected {
				selected += math.Abs(s.Weight)
			}
		}
	}
	return selected >= 0.95*all
}

// serveUnread is for a format that only the viewer reads.
func serveUnread(name string, readAgain func() ([]byte, error), options viewer.Options) (*viewer.Server, error) {
	content, err := readAgain()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// The viewer takes neither zstd nor UTF-16. If gzip is damaged, ServeFile mends it.
	if plain, _, err := decompress.Open(bytes.NewReader(content)); err == nil {
		if text, err := readKept(textlines.AsUTF8(plain)); err == nil {
			content = text
		}
	}
	sayf("%s is in a format that only the viewer reads, so it is passed on as it is", name)
	return viewer.ServeFile(content, nil, options)
}

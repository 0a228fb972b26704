package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/internal/fileio/escape"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/viewer"
)

// viewFlags are those of the commands that serve a profile to the viewer.
type viewFlags struct {
	port    int
	noOpen  bool
	address string
}

func (v *viewFlags) declare(flags *pflag.FlagSet) {
	flags.IntVarP(&v.port, "port", "P", 0, "serve on port `N` of 127.0.0.1, and not on any that is free")
	flags.BoolVar(&v.noOpen, "no-open", false, "only print the link, and start no browser")
	flags.StringVar(&v.address, "viewer", "https://profiler.firefox.com", "use the Firefox Profiler at `URL`; no other site is let in")
}

// check serves an empty profile for a moment, so that a mistake shows before the work is done.
func (v *viewFlags) check() error {
	if v.port < 0 || v.port > 65535 {
		return usagef("--port %d is not between 1 and 65535", v.port)
	}
	trial, err := viewer.Serve(profile.New(profile.Options{}), viewer.Options{Port: v.port, Viewer: v.address})
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%w: choose another --port, or none", err)
	}
	if err != nil {
		return usagef("--viewer %v", err)
	}
	return trial.Close()
}

func (v *viewFlags) options(symbolDirs []string, source sourceFlags) viewer.Options {
	o := source.options()
	o.Port, o.Viewer, o.Open, o.SymbolDirs = v.port, v.address, !v.noOpen, symbolDirs
	return o
}

// show serves p until ctx is done.
func (v *viewFlags) show(ctx context.Context, p *profile.Profile, symbolDirs []string, source sourceFlags) error {
	server, err := viewer.Serve(p, v.options(symbolDirs, source))
	if err != nil {
		return err
	}
	return keepServing(ctx, server)
}

func keepServing(ctx context.Context, server *viewer.Server) error {
	sayf("from another machine, first run there: ssh -N -L %d:127.0.0.1:%[1]d %s", server.Port(), sshDestination())
	say("serving until Ctrl-C; the profile is at")
	printLine(server.URL())
	<-ctx.Done()
	return server.Close()
}

func sshDestination() string {
	host, _ := os.Hostname()
	host = cmp.Or(host, "HOST")
	if me, err := user.Current(); err == nil {
		host = cmp.Or(os.Getenv("SUDO_USER"), me.Username) + "@" + host
	}
	return escape.ShellWords(host)
}

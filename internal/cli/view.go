package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"time"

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
	viewer  viewer.Viewer // after check
}

func (v *viewFlags) declare(flags *pflag.FlagSet) {
	flags.IntVarP(&v.port, "port", "P", 0, "serve on port `N` of 127.0.0.1, and not on any that is free")
	flags.BoolVar(&v.noOpen, "no-open", false, "only print the link, and start no browser")
	flags.StringVar(&v.address, "viewer", viewer.PublicViewer, "use the Firefox Profiler at `URL`; no other site is let in")
}

func (v *viewFlags) check() (err error) {
	if v.port < 0 || v.port > 65535 {
		return usagef("--port %d is not between 1 and 65535", v.port)
	}
	if v.viewer, err = viewer.ParseViewer(v.address); err != nil {
		return usagef("--viewer %v", err)
	}
	return nil
}

func (v *viewFlags) listen() (*net.TCPListener, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: v.port})
	if err != nil {
		return nil, fmt.Errorf("%w: choose another --port, or none", err)
	}
	return listener, nil
}

// serve returns when ctx is done. If file is nil, it serves p itself.
func (v *viewFlags) serve(ctx context.Context, listener *net.TCPListener, p *profile.Profile, file *io.SectionReader, symbolDirs []string) error {
	if file == nil {
		var written bytes.Buffer
		if err := gzippedJSON.write(&written, p); err != nil {
			return err
		}
		file = io.NewSectionReader(bytes.NewReader(written.Bytes()), 0, int64(written.Len()))
	}
	handler, port := viewer.New(p, file, v.viewer, symbolDirs), listener.Addr().(*net.TCPAddr).Port
	link := handler.Link(port)
	sayf("from another machine, first run there: ssh -N -L %d:127.0.0.1:%[1]d %s", port, sshDestination())
	say("serving until Ctrl-C; the profile is at")
	printLine(link)
	if !v.noOpen {
		openBrowser(link)
	}
	s := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	defer context.AfterFunc(ctx, func() { s.Close() })()
	if err := s.Serve(listener); err != http.ErrServerClosed {
		return err
	}
	return nil
}

func sshDestination() string {
	host, _ := os.Hostname()
	host = cmp.Or(host, "HOST")
	if me, err := user.Current(); err == nil {
		host = cmp.Or(os.Getenv("SUDO_USER"), me.Username) + "@" + host
	}
	return escape.ShellWords(host)
}

// openBrowser does nothing where there is no desktop.
func openBrowser(link string) {
	var cmd *exec.Cmd
	switch browser := os.Getenv("BROWSER"); {
	case browser != "":
		cmd = exec.Command(browser, link)
	case runtime.GOOS == "darwin":
		cmd = exec.Command("open", link)
	case runtime.GOOS == "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", link)
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		cmd = exec.Command("xdg-open", link)
	default:
		return
	}
	if err := cmd.Start(); err != nil {
		sayf("open the link yourself: %v", err)
		return
	}
	go cmd.Wait()
}

package viewer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"time"

	"github.com/fxprof/fxprof/profile"
)

// Options say how to serve a profile, and where its files are. The zero Options work.
type Options struct {
	// Port is the one to listen on, at 127.0.0.1. By default it is any that is free.
	Port int
	// Viewer is the URL of the Firefox Profiler, by default https://profiler.firefox.com.
	// No other site is let in.
	Viewer string
	// Open starts $BROWSER or the desktop's browser on the link.
	Open bool
	// SymbolDirs are searched for binaries and debug files.
	SymbolDirs []string
	// SourceDirs hold source files that may be shown. The code may have been built elsewhere.
	SourceDirs []string
	// Warn, if not nil, is told what is missing or doubtful. It is called only before
	// the function that took the Options returns.
	Warn func(error)
}

func (o Options) warn(err error) {
	if o.Warn != nil && err != nil {
		o.Warn(err)
	}
}

// A Server hands one profile to the viewer until it is closed.
type Server struct {
	url     string
	port    int
	http    http.Server
	served  chan struct{} // closed when the listener is
	handler *handler
}

var errNoProfile = errors.New("the profile is nil")

// Serve starts a server for p as it is now. It neither changes nor keeps p.
func Serve(p *profile.Profile, o Options) (*Server, error) {
	if p == nil {
		return nil, errNoProfile
	}
	return start(p, o, func(h *handler) ([]byte, error) { return write(p, h.sources.unreachable(o), o) })
}

// start listens first, so that a port that is taken costs no work.
func start(p *profile.Profile, o Options, content func(*handler) ([]byte, error)) (*Server, error) {
	site, err := parseSite(cmp.Or(o.Viewer, publicViewer))
	if err != nil {
		return nil, err
	}
	if o.Port < 0 || o.Port > math.MaxUint16 {
		return nil, fmt.Errorf("the port %d is not between 1 and %d", o.Port, math.MaxUint16)
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: o.Port})
	if err != nil {
		return nil, err
	}
	h, err := newHandler(p, site, o)
	if err != nil {
		listener.Close()
		return nil, err
	}
	h.file, err = content(h)
	if err != nil {
		listener.Close()
		h.close()
		return nil, err
	}
	s := &Server{handler: h, port: listener.Addr().(*net.TCPAddr).Port}
	s.url = h.link(s.port)
	s.http = http.Server{Handler: h, ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	s.served = make(chan struct{})
	go func() {
		defer close(s.served)
		s.http.Serve(listener)
	}()
	if o.Open {
		if err := openBrowser(s.url); err != nil {
			o.warn(fmt.Errorf("open the link yourself: %w", err))
		}
	}
	return s, nil
}

// URL returns the link that opens the profile in the viewer.
func (s *Server) URL() string {
	if s == nil {
		return ""
	}
	return s.url
}

// Port returns the port that the server listens on, for a tunnel from another machine.
func (s *Server) Port() int {
	if s == nil {
		return 0
	}
	return s.port
}

// Close stops the server and frees its port. A page that has loaded the profile
// goes on working, without source and assembly.
func (s *Server) Close() error {
	if s == nil || s.handler == nil {
		return nil
	}
	err := s.http.Close()
	<-s.served
	s.handler.close()
	return err
}

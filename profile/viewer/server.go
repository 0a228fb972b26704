// Package server hands one profile to the Firefox Profiler, and answers its
// questions about the profile's libraries.
package viewer

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/fxprof/fxprof/profile"
)

// PublicViewer is Mozilla's.
const PublicViewer = "https://profiler.firefox.com"

// A Viewer is where the Firefox Profiler's front end is hosted.
type Viewer struct{ address, origin string }

// ParseViewer takes a URL such as PublicViewer.
func ParseViewer(address string) (Viewer, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		return Viewer{}, fmt.Errorf("%q is not a URL such as %s", address, PublicViewer)
	}
	// Browsers send an origin in lower case, and without the usual port.
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	origin := u.Scheme + "://" + host
	return Viewer{origin + strings.TrimSuffix(u.EscapedPath(), "/"), origin}, nil
}

// A Server is an http.Handler for a listener on loopback.
type Server struct {
	viewer    Viewer
	token     string
	file      *io.SectionReader
	libraries libraries
}

// New returns a Server of a file, plain or gzipped, that holds p. It does not keep p.
func New(p *profile.Profile, file *io.SectionReader, viewer Viewer, symbolDirs []string) *Server {
	return &Server{viewer: viewer, token: "/" + strings.ToLower(rand.Text()), file: file, libraries: librariesOf(p, symbolDirs)}
}

const profilePath = "/profile.json"

// Link returns the address that opens the profile in the viewer.
func (s *Server) Link(port int) string {
	base := fmt.Sprintf("http://127.0.0.1:%d%s", port, s.token)
	return s.viewer.address + "/from-url/" + url.QueryEscape(base+profilePath) + "/?symbolServer=" + url.QueryEscape(base)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Any other name may be one that a web page has pointed at this machine. The port
	// can differ from ours, through a tunnel.
	host, _, _ := net.SplitHostPort(r.Host)
	origin := r.Header.Get("Origin")
	n := min(len(s.token), len(r.URL.Path))
	h := w.Header()
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cache-Control", "no-store")
	switch {
	case !slices.Contains([]string{"127.0.0.1", "localhost", "::1", "[::1]"}, strings.ToLower(cmp.Or(host, r.Host))):
		http.Error(w, "this server answers only as 127.0.0.1 or localhost", http.StatusForbidden)
		return
	case subtle.ConstantTimeCompare([]byte(r.URL.Path[:n]), []byte(s.token)) == 0:
		http.NotFound(w, r)
		return
	case origin != "" && origin != s.viewer.origin:
		http.Error(w, "this server answers only the viewer that it was started for: see --viewer", http.StatusForbidden)
		return
	}
	h.Set("Access-Control-Allow-Origin", s.viewer.origin)
	switch path := r.URL.Path[n:]; {
	case r.Method == http.MethodOptions:
		h.Set("Access-Control-Allow-Methods", "GET, POST")
		h.Set("Access-Control-Allow-Headers", "Content-Type, User-Agent")
		h.Set("Access-Control-Allow-Private-Network", "true")
		w.WriteHeader(http.StatusNoContent)
	case path == profilePath && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		h.Set("Content-Type", "application/octet-stream") // the viewer knows gzip by its first bytes
		http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(s.file, 0, s.file.Size()))
	case path == "/symbolicate/v5":
		answer(w, r, s.libraries.symbolicate)
	case path == "/source/v1":
		answer(w, r, s.libraries.source)
	case path == "/asm/v1":
		answer(w, r, s.libraries.assembly)
	default:
		http.NotFound(w, r)
	}
}

const maxRequest = 32 << 20

// answer serves one call of the viewer's, which expects an error as JSON too.
func answer[Request, Response any](w http.ResponseWriter, r *http.Request, handle func(Request) (Response, error)) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "use POST", http.StatusMethodNotAllowed)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fail := func(status int, err error) {
		w.WriteHeader(status)
		json.NewEncoder(w).Encode(map[string]string{"error": err.Error()})
	}
	var request Request
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&request)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		fail(http.StatusRequestEntityTooLarge, fmt.Errorf("the request is larger than the limit of %d MiB", maxRequest>>20))
	} else if err != nil {
		fail(http.StatusBadRequest, err)
	} else if response, err := handle(request); err != nil {
		fail(http.StatusOK, err)
	} else {
		json.NewEncoder(w).Encode(response)
	}
}

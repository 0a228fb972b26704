package viewer_test

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/viewer"
)

// A served is a running server, and what it warned of.
type served struct {
	*viewer.Server
	t           testing.TB
	base, token string
	warnings    string
}

func start(t testing.TB, o viewer.Options, begin func(viewer.Options) (*viewer.Server, error)) *served {
	t.Helper()
	s := &served{t: t}
	o.Warn = func(err error) { s.warnings += err.Error() + "\n" }
	var err error
	s.Server, err = begin(o)
	testenv.Must(t, err)
	t.Cleanup(func() { s.Close() })
	link, err := url.Parse(s.URL())
	testenv.Must(t, err)
	s.base = link.Query().Get("symbolServer")
	s.token = s.base[strings.LastIndex(s.base, "/"):]
	return s
}

func serve(t testing.TB, p *profile.Profile, o viewer.Options) *served {
	t.Helper()
	return start(t, o, func(o viewer.Options) (*viewer.Server, error) { return viewer.Serve(p, o) })
}

func serveFile(t testing.TB, file []byte, p *profile.Profile, o viewer.Options) *served {
	t.Helper()
	return start(t, o, func(o viewer.Options) (*viewer.Server, error) { return viewer.ServeFile(file, p, o) })
}

const content = `{"the":"profile"}`

func serveContent(t testing.TB, site string) *served {
	return serveFile(t, []byte(content), nil, viewer.Options{Viewer: site})
}

// call always connects to our server. The host of target goes only into the Host header.
func (s *served) call(method, target, origin, body string) (*http.Response, []byte) {
	request, err := http.NewRequest(method, target, strings.NewReader(body))
	testenv.Must(s.t, err)
	request.URL.Host = strings.TrimPrefix(strings.TrimSuffix(s.base, s.token), "http://")
	if origin != "" {
		request.Header.Set("Origin", origin)
	}
	response, err := http.DefaultClient.Do(request)
	testenv.Must(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	testenv.Must(s.t, err)
	return response, answer
}

func (s *served) post(path, body string) []byte {
	_, answer := s.call("POST", s.base+path, "", body)
	return answer
}

func (s *served) file() []byte {
	_, answer := s.call("GET", s.base+"/profile.json", "", "")
	return answer
}

func (s *served) profile() *profile.Profile {
	p, err := profile.Read(bytes.NewReader(s.file()))
	testenv.Must(s.t, err)
	return p
}

func withLibraries(libraries ...library.LibraryInfo) *profile.Profile {
	p := profile.New(profile.Options{})
	for _, info := range libraries {
		p.InternLibrary(info)
	}
	return p
}

// addSamples gives each frame a sample.
func addSamples(p *profile.Profile, frames ...profile.FrameInfo) *profile.Profile {
	proc := p.AddProcess("program", 1, 0)
	th := proc.AddThread("main", 1, 0)
	for _, info := range frames {
		th.AddSample(0, proc.InternStack([]frame.Frame{p.InternFrame(info)}), 0)
	}
	return p
}

// writeFile returns the path.
func writeFile(t testing.TB, dir, name, text string) string {
	path := filepath.Join(dir, name)
	testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	testenv.Must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

package release

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/viewer"
)

// routes returns those that the viewer's server answers, beneath its secret path.
func routes(t *testing.T) (lines []string) {
	server, err := viewer.Serve(profile.New(profile.Options{}), viewer.Options{})
	testenv.Must(t, err)
	defer server.Close()
	link, err := url.Parse(server.URL())
	testenv.Must(t, err)
	for _, route := range []string{"GET /profile.json", "POST /symbolicate/v5", "POST /source/v1", "POST /asm/v1"} {
		method, path, _ := strings.Cut(route, " ")
		request, err := http.NewRequest(method, link.Query().Get("symbolServer")+path, strings.NewReader("{}"))
		testenv.Must(t, err)
		response, err := http.DefaultClient.Do(request)
		testenv.Must(t, err)
		response.Body.Close()
		if response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusMethodNotAllowed {
			lines = append(lines, "sampler load: route "+route)
		}
	}
	return lines
}

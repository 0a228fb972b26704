package viewer

import (
	"fmt"
	"net/url"
	"strings"
)

const publicViewer = "https://profiler.firefox.com"

// A site is where the Firefox Profiler's front end is hosted.
type site struct{ address, origin string }

func parseSite(address string) (site, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		return site{}, fmt.Errorf("%q is not a URL such as %s", address, publicViewer)
	}
	// Browsers send an origin in lower case, and without the usual port.
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	origin := u.Scheme + "://" + host
	return site{origin + strings.TrimSuffix(u.EscapedPath(), "/"), origin}, nil
}

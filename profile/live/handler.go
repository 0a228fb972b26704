package live

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const defaultSeconds, maxSeconds = 5, 120

// Handler returns a handler that records for the number of seconds in the parameter
// "seconds", and answers with the gzipped profile. That is 5 by default, and at
// most 120. It answers 409 while another recording is under way.
//
// Nothing mounts it for you. A profile shows the program's function names, files
// and logs, so put it where only you can reach it.
func Handler() http.Handler { return HandlerWith(Options{}) }

// HandlerWith is [Handler] with options for its recordings.
func HandlerWith(options Options) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(w, r, options) })
}

func serve(w http.ResponseWriter, r *http.Request, options Options) {
	if r.Method != http.MethodGet && r.Method != http.MethodPost {
		w.Header().Set("Allow", "GET, POST")
		http.Error(w, "use GET", http.StatusMethodNotAllowed)
		return
	}
	seconds := float64(defaultSeconds)
	if text := r.FormValue("seconds"); text != "" {
		var err error
		seconds, err = strconv.ParseFloat(text, 64)
		if err != nil || !(seconds > 0 && seconds <= maxSeconds) {
			http.Error(w, fmt.Sprintf("seconds=%.40q is not a number above 0 and up to %d", text, maxSeconds), http.StatusBadRequest)
			return
		}
	}
	length := time.Duration(seconds * float64(time.Second))
	// Converting a busy trace can take as long as recording it.
	if server, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && server.WriteTimeout > 0 {
		http.NewResponseController(w).SetWriteDeadline(time.Now().Add(3*length + server.WriteTimeout))
	}

	recording, err := StartWith(options)
	if err != nil {
		status := http.StatusInternalServerError
		if errors.Is(err, ErrBusy) {
			status = http.StatusConflict
		}
		http.Error(w, err.Error(), status)
		return
	}
	select {
	case <-time.After(length):
	case <-r.Context().Done():
		recording.end()
		http.Error(w, "the request ended before the recording", http.StatusServiceUnavailable)
		return
	}
	p, err := recording.Stop()
	if p == nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/gzip")
	w.Header().Set("Content-Disposition", `attachment; filename="profile.json.gz"`)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	p.WriteGzip(w) // only a client that has gone can make it fail
}

package cli

import (
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/fxprof/fxprof/internal/recorder"
	"github.com/fxprof/fxprof/profile"
)

// maxWaitingSaves bounds the memory that a storm of signals can hold on to.
const maxWaitingSaves = 16

// A saver writes snapshots one after another, while the recording goes on.
type saver struct {
	pattern string
	queue   chan request
	done    chan struct{}

	// These are the goroutine's until done is closed.
	saves   int
	path    string           // of the last save that worked
	profile *profile.Profile // of the last request
	err     error            // the first
}

type request struct {
	*recorder.Snapshot
	at   time.Time
	last bool
}

func startSaver(pattern string) *saver {
	s := &saver{pattern: pattern, queue: make(chan request, maxWaitingSaves), done: make(chan struct{})}
	go func() {
		defer close(s.done)
		for r := range s.queue {
			s.save(r)
		}
	}()
	return s
}

// add never waits.
func (s *saver) add(snapshot *recorder.Snapshot) {
	if snapshot == nil {
		return
	}
	select {
	case s.queue <- request{snapshot, time.Now(), false}:
	default:
		sayf("this save is skipped, as %d others are waiting", maxWaitingSaves)
	}
}

// finish returns the last profile, and an error, which it has reported, if any save has failed.
func (s *saver) finish(last *recorder.Snapshot) (*profile.Profile, error) {
	s.queue <- request{last, time.Now(), true}
	close(s.queue)
	<-s.done
	return s.profile, s.err
}

func (s *saver) save(r request) {
	s.saves++
	path, result := outputPath(s.pattern, s.saves, r.at), r.Result()
	if r.last {
		s.profile = result.Profile
	}
	if r.last && r.Empty() && path == s.path {
		sayf("there are no samples now, so %s stays as it was saved", path)
		return
	}
	write := func(w io.Writer) error { return recordFormat(path).write(w, result.Profile) }
	err := save(path, write)
	if err == nil {
		s.path = path
		printSummary(result)
		sayf("saved %s; to view it, run 'sampler load' on it, or drop it on https://profiler.firefox.com", path)
		return
	}
	if sayf("the profile was not saved: %v", err); s.err == nil {
		s.err = err
	}
	if r.last && !r.Empty() { // it cannot be had again
		rescue(filepath.Base(path), write)
	}
}

func rescue(name string, write func(io.Writer) error) {
	dir, err := os.MkdirTemp("", "fxprof-")
	if err != nil {
		return
	}
	if path := filepath.Join(dir, name); save(path, write) == nil {
		sayf("it is in %s instead", path)
	} else {
		os.Remove(dir)
	}
}

package recording

import (
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/record"
)

// maxWaitingSaves bounds the memory that a storm of signals can hold on to.
const maxWaitingSaves = 16

// A saver writes snapshots one after another, while the recording goes on.
type saver struct {
	*Plan
	queue chan request
	done  chan struct{}

	// These are the goroutine's until done is closed.
	saves  int
	path   string // of the last save that worked
	failed bool
}

type request struct {
	*record.Snapshot
	at   time.Time
	last bool
}

func startSaver(plan *Plan) *saver {
	s := &saver{Plan: plan, queue: make(chan request, maxWaitingSaves), done: make(chan struct{})}
	go func() {
		defer close(s.done)
		for r := range s.queue {
			s.save(r)
		}
	}()
	return s
}

func (s *saver) full() bool { return len(s.queue) == cap(s.queue) }

func (s *saver) add(snapshot *record.Snapshot) { s.queue <- request{snapshot, time.Now(), false} }

// finish reports whether every save has worked.
func (s *saver) finish(last *record.Snapshot) bool {
	s.queue <- request{last, time.Now(), true}
	close(s.queue)
	<-s.done
	return !s.failed
}

func (s *saver) save(r request) {
	s.saves++
	path, p := s.outputPath(s.saves, r.at), r.Profile()
	if r.last && !hasSamples(p) && path == s.path {
		s.Say("there are no samples now, so %s stays as it was saved", path)
		return
	}
	err := s.write(path, p)
	if err == nil {
		s.path = path
		s.Saved(path, r.Snapshot)
		return
	}
	s.Say("the profile was not saved: %v", err)
	s.failed = true
	if (r.last || s.Every > 0) && hasSamples(p) { // no later save will have them
		s.rescue(filepath.Base(path), p)
	}
}

func (s *saver) write(path string, p *profile.Profile) error {
	return safefile.Replace(path, func(w io.Writer) error { return s.Write(w, path, p) })
}

func (s *saver) rescue(name string, p *profile.Profile) {
	dir, err := os.MkdirTemp("", "fxprof-")
	if err != nil {
		return
	}
	if path := filepath.Join(dir, name); s.write(path, p) == nil {
		s.Say("it is in %s instead", path)
	} else {
		os.Remove(dir)
	}
}

func hasSamples(p *profile.Profile) bool {
	for th := range p.Threads() {
		if th.SampleCount() > 0 {
			return true
		}
	}
	return false
}

package recording

import (
	"cmp"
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
	saves, rescues int
	path           string // of the last save that worked
	failed         bool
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
	if r.last && !hasSamples(p) && path != "" && path == s.path {
		s.Say("there are no samples now, so %s stays as it was saved", path)
		return
	}
	onlyChance := (r.last || s.Every > 0) && hasSamples(p) // no later save will have them
	var sendErr error
	if s.Send != nil && onlyChance {
		sendErr = s.Send(p)
	}
	if sendErr != nil {
		s.fail("sent", sendErr)
	}
	err := sendErr
	if path != "" {
		err = s.write(path, p)
	}
	if err == nil {
		s.path = path
		s.Saved(path, r.Snapshot)
		return
	}
	if path != "" {
		s.fail("saved", err)
	}
	if onlyChance {
		s.rescue(filepath.Base(cmp.Or(path, "profile.json.gz")), p)
	}
}

func (s *saver) fail(what string, err error) {
	s.Say("the profile was not %s: %v", what, err)
	s.failed = true
}

func (s *saver) write(path string, p *profile.Profile) error {
	return safefile.Replace(path, func(w io.Writer) error { return s.Write(w, path, p) })
}

// rescue keeps a profile in a temporary directory. It stops before that disk is full too.
func (s *saver) rescue(name string, p *profile.Profile) {
	const maxRescues = 16
	if s.rescues == maxRescues {
		return
	}
	s.rescues++
	dir, err := os.MkdirTemp("", "fxprof-")
	if err != nil {
		return
	}
	path := filepath.Join(dir, name)
	if err := s.write(path, p); err == nil {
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

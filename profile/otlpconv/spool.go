package otlpconv

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
)

// A spool is a directory of the bodies of requests, which several programs may share.
//
// A file's name is DESTINATION-CONTENT.otlp.gz, where both are hashes. While it is being
// sent, ".sending-SECONDS" comes before the extension, with the Unix time at which that
// began. Renaming is atomic, so only one sender gets it. A refused one has ".refused" there.
type spool struct {
	dir         string
	destination string
	maxBytes    int64
	// inherited has the stems that were waiting at the start. A command that is run
	// again makes the same requests, which must not arrive twice.
	inherited map[string]bool
}

func openSpool(dir string, to *endpoint, maxBytes int64) (*spool, error) {
	destination := sha256.Sum256(fmt.Append(nil, to.url, to.header)) // a header may choose the tenant
	s := &spool{dir: dir, destination: fmt.Sprintf("%x", destination[:8]), maxBytes: maxBytes, inherited: map[string]bool{}}
	for _, f := range s.waiting() {
		s.inherited[f.stem] = true
	}
	return s, os.MkdirAll(dir, 0o700)
}

const spoolExtension = ".otlp.gz"

var spoolName = regexp.MustCompile(`^(([0-9a-f]{16})-[0-9a-f]{32})(\.refused|\.sending-(\d+))?\.otlp\.gz$`)

// abandonedAfter is far longer than a request may take, so whoever claimed the file has died.
const abandonedAfter = 5 * time.Minute

type spooled struct {
	fs.FileInfo
	stem        string // its name without the state and the extension
	destination string
	refused     bool
	inFlight    bool
}

// list returns the files of every destination, oldest first.
func (s *spool) list() (files []spooled) {
	entries, _ := os.ReadDir(s.dir) // a directory that has gone is empty
	for _, e := range entries {
		m := spoolName.FindStringSubmatch(e.Name())
		info, err := e.Info()
		if m == nil || err != nil || !info.Mode().IsRegular() {
			continue
		}
		claimed, _ := strconv.ParseInt(m[4], 10, 64)
		files = append(files, spooled{FileInfo: info, stem: m[1], destination: m[2], refused: m[3] == ".refused", inFlight: time.Since(time.Unix(claimed, 0)) < abandonedAfter})
	}
	slices.SortStableFunc(files, func(a, b spooled) int { return a.ModTime().Compare(b.ModTime()) })
	return files
}

// waiting returns the files that are yet to be sent to our destination, oldest first.
func (s *spool) waiting() []spooled {
	return slices.DeleteFunc(s.list(), func(f spooled) bool { return f.destination != s.destination || f.refused || f.inFlight })
}

func (s *spool) path(name string) string { return filepath.Join(s.dir, name) }

// add saves a body, unless it is waiting already. It returns how many older ones it removed to stay within the bound.
func (s *spool) add(body []byte) (dropped int, err error) {
	if int64(len(body)) > s.maxBytes {
		return 0, fmt.Errorf("a request of %d bytes is more than the %d that may be kept", len(body), s.maxBytes)
	}
	digest := sha256.Sum256(body)
	stem := fmt.Sprintf("%s-%x", s.destination, digest[:16])
	files, total := s.list(), int64(len(body))
	if s.inherited[stem] || slices.ContainsFunc(files, func(f spooled) bool { return f.stem == stem && !f.refused }) {
		return 0, nil
	}
	for _, f := range files {
		total += f.Size()
	}
	for _, f := range files {
		if total > s.maxBytes && !f.inFlight && os.Remove(s.path(f.Name())) == nil {
			total -= f.Size()
			dropped++
		}
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return dropped, err
	}
	return dropped, safefile.Replace(s.path(stem+spoolExtension), func(w io.Writer) error {
		_, err := w.Write(body)
		return err
	})
}

// A claim is a file that this sender is sending.
type claim struct {
	path, stem string // both with the directory
	body       []byte
}

// claim takes the oldest file that is waiting. It returns nil if there is none.
func (s *spool) claim() (*claim, error) {
	for _, f := range s.waiting() {
		c := &claim{stem: s.path(f.stem), path: s.path(fmt.Sprintf("%s.sending-%d%s", f.stem, time.Now().Unix(), spoolExtension))}
		err := os.Rename(s.path(f.Name()), c.path)
		if errors.Is(err, fs.ErrNotExist) { // another sender was quicker
			continue
		} else if err != nil {
			return nil, err
		}
		c.body, err = os.ReadFile(c.path)
		return c, err
	}
	return nil, nil
}

func (c *claim) delivered() error { return os.Remove(c.path) }

func (c *claim) release() error { return os.Rename(c.path, c.stem+spoolExtension) }

func (c *claim) refused() error { return os.Rename(c.path, c.stem+".refused"+spoolExtension) }

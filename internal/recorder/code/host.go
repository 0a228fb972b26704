package code

import (
	"time"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/library"
)

// A Host is the machine on which the processes run or ran: [Live] or [Past].
type Host interface {
	// buildID returns that of a mapped file, or nothing.
	buildID(m *perfevent.Mmap) []byte
	// candidates returns the ways that may lead to a mapped file, the best first.
	candidates(m *perfevent.Mmap, id fileID, symbolDirs []string) []candidate
	// checkAge judges a file without a build id by when it was last written.
	checkAge(modified time.Time, m *perfevent.Mmap) (doubt, mismatch error)
	// filesChange reports whether files may be replaced from one record to the next.
	filesChange() bool
	// vdso returns the image that the kernel maps into 64-bit processes, or nil.
	vdso() []byte
	// kernel returns the kernel and its modules, given what perf said about their
	// mappings. With an error, it returns what is known without their symbols.
	kernel(mappings []perfevent.Mmap) ([]library.LibraryInfo, error)

	// The rest ask a process, and return zero values if it cannot be asked.

	// perfMap says where a process that started at a time lists its JIT code.
	perfMap(pid int, started int64) perfMapPlace
	language(pid int) library.Language
	memory(pid int, address uint64, size int) []byte
	executableRanges(pid int) []library.Range
	// executable returns a mapping of the executable's start, and its entry point.
	executable(pid int) (m *perfevent.Mmap, entry uint64, ok bool)
}

// A candidate is a path, in a container if it has a root.
type candidate struct{ root, path string }

// A perfMapPlace is where a /tmp/perf-PID.map is.
type perfMapPlace struct {
	pid       int    // as the process sees it
	tmp       string // the way to the process's /tmp, or "" if that is ours
	notBefore time.Time
}

// changedAfter disregards a time in the future, which a wrong clock has set.
func changedAfter(modified, t time.Time) bool {
	return modified.After(t) && modified.Before(time.Now())
}

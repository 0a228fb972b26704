package code

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/fxprof/fxprof/internal/object"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/symtab"
)

// A Lookup is the naming of one library's addresses.
type Lookup struct {
	Library   library.LibraryInfo
	Addresses []uint32 // sorted and distinct

	Answers []symtab.Resolution // one for each address
	Tried   []Attempt
	Err     error // why names are missing

	handle library.Handle
	kind   Kind
	// Code that comes and goes has a history for each address in place of an answer.
	histories []history
	program   program // that made the JIT code
	listed    bool    // it has a jitdump or a perf map
}

func newLookup(info library.LibraryInfo, addresses []uint32) *Lookup {
	return &Lookup{Library: info, Addresses: addresses, Answers: make([]symtab.Resolution, len(addresses))}
}

// FromFiles answers from the library's file or its debug file, and returns an
// error if there is neither.
func (l *Lookup) FromFiles(search object.Search) error {
	var tried attemptLog
	search.Tried = tried.add
	binary, err := object.Find(l.Library, search)
	if err == nil {
		l.resolve(binary)
		binary.Close()
	}
	l.Tried = append(l.Tried, tried.all()...)
	return err
}

// resolve takes from a binary the answers that are still missing.
func (l *Lookup) resolve(binary *object.Binary) {
	answers, err := binary.Resolve(l.Addresses)
	if err == nil {
		l.fill(func(i int) symtab.Resolution { return answers[i] })
	}
	l.Err = cmp.Or(l.Err, err, binary.Damage())
}

func (l *Lookup) fill(answer func(i int) symtab.Resolution) {
	for i, known := range l.Answers {
		if known.Symbol.Name == "" && len(known.Locations) == 0 {
			l.Answers[i] = answer(i)
		}
	}
}

// An Attempt is a file in which names were looked for.
type Attempt struct {
	Path string
	Err  error // nil if the file was used
}

func (a Attempt) String() string {
	switch {
	case a.Err == nil:
		return "using " + a.Path
	case errors.Is(a.Err, fs.ErrNotExist):
		return "there is no " + a.Path
	}
	return a.Err.Error()
}

// An attemptLog takes attempts from any goroutine.
type attemptLog struct {
	mu       sync.Mutex
	attempts []Attempt
}

func (l *attemptLog) add(path string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.attempts = append(l.attempts, Attempt{path, err})
}

func (l *attemptLog) all() []Attempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.attempts)
}

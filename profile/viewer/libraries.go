package viewer

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/library/debuginfo"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

// libraries are those of the profile. A request only chooses among them: it never names a file to open.
type libraries map[libraryKey]*lib

type libraryKey struct {
	name string
	id   library.DebugID
}

type lib struct {
	infos      []library.LibraryInfo // copies of one build, at several paths
	symbolDirs []string

	mu       sync.Mutex
	resolver *debuginfo.Resolver // once it has been found
	files    []string            // that resolver uses
}

func librariesOf(p *profile.Profile, symbolDirs []string) libraries {
	all := libraries{}
	for _, info := range p.Libraries() {
		// Without an id, any file could pass for the library.
		if key := (libraryKey{info.DebugName, info.DebugID}); key.id != (library.DebugID{}) {
			if all[key] == nil {
				all[key] = &lib{symbolDirs: symbolDirs}
			}
			all[key].infos = append(all[key].infos, info)
		}
	}
	return all
}

// use calls do with a library that is open, and is not in use by another request.
func (all libraries) use(name, debugID string, do func(*lib) error) error {
	id, _ := library.ParseDebugID(debugID)
	l := all[libraryKey{name, id}]
	if l == nil {
		return fmt.Errorf("the profile has no library %.100q with the id %.40q", name, debugID)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var err error
	for i := 0; l.resolver == nil && i < len(l.infos); i++ {
		l.resolver, err = debuginfo.Open(l.infos[i], debuginfo.Options{SymbolDirs: l.symbolDirs, Tried: func(path string, err error) {
			if err == nil {
				l.files = append(l.files, path)
			}
		}})
	}
	if err != nil {
		return err
	}
	return do(l)
}

func (l *lib) resolve(address uint32) symtab.Resolution {
	resolutions, _ := l.resolver.Resolve([]uint32{address}) // it has Damage instead of errors
	return resolutions[0]
}

// A hex is a number that the viewer writes as "0x1a2b".
type hex uint32

func (h hex) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%#x", uint32(h)), nil }

func (h *hex) UnmarshalText(text []byte) error {
	digits, ok := strings.CutPrefix(strings.ToLower(string(text)), "0x")
	n, err := strconv.ParseUint(digits, 16, 32)
	if *h = hex(n); !ok || err != nil {
		return fmt.Errorf("%.40q is not an address such as 0x1a2b", text)
	}
	return nil
}

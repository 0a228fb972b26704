package unwind

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/object"
	"github.com/fxprof/fxprof/internal/perf/procfs"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
)

// A process is the Space of a child of the test.
type process struct {
	memory *os.File
	loaded []*loadedFile
}

type loadedFile struct {
	library.Range
	base   uint64
	binary *object.Binary
	module *Module
}

func openProcess(t testing.TB, pid int) *process {
	memory, err := os.OpenFile(procfs.Path(pid, "mem"), os.O_RDWR, 0)
	testenv.Must(t, err)
	t.Cleanup(func() { memory.Close() })
	p := &process{memory: memory}
	mappings, err := procfs.Mappings(pid)
	testenv.Must(t, err)
	for _, m := range mappings {
		var image []byte
		switch {
		case m.Path == "[vdso]":
			image = p.read(m.Start, int(m.End-m.Start))
		case strings.HasPrefix(m.Path, "/"):
			image, err = os.ReadFile(m.Path)
			testenv.Must(t, err)
		default:
			continue
		}
		b, err := object.New(bytes.NewReader(image), m.Path, object.Search{})
		testenv.Must(t, err)
		r := library.Range{Start: m.Start, End: m.End}
		info, err := b.Mapping(r, m.Offset)
		testenv.Must(t, err)
		p.loaded = append(p.loaded, &loadedFile{r, info.BaseAVMA, b, ForBinary(b)})
	}
	return p
}

func (p *process) At(address uint64) (Place[*loadedFile], bool) {
	for _, f := range p.loaded {
		if f.Start <= address && address < f.End {
			return Place[*loadedFile]{f.module, uint32(address - f.base), f}, true
		}
	}
	return Place[*loadedFile]{}, false
}

// read stops where the memory does.
func (p *process) read(address uint64, size int) []byte {
	content := make([]byte, size)
	n, _ := p.memory.ReadAt(content, int64(address))
	return content[:n]
}

// name returns the function at an address, or "".
func (p *process) name(address uint64) string {
	place, isCode := p.At(address)
	if !isCode {
		return ""
	}
	if table := place.Owner.binary.GoTable(); table != nil {
		f, _ := table.Func(address)
		return f.Name()
	}
	found, err := place.Owner.binary.Resolve([]uint32{place.Rel})
	if err != nil {
		return ""
	}
	return found[0].Symbol.Name
}

func (p *process) describe(addresses []uint64) string {
	var names []string
	for _, address := range addresses {
		place, _ := p.At(address)
		if address == Gap {
			names = append(names, "[gap]")
		} else {
			names = append(names, fmt.Sprintf("%s@%x", p.name(address), place.Rel))
		}
	}
	return strings.Join(names, " ")
}

package debuginfo

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/hexname"
	"github.com/fxprof/fxprof/internal/object/boltbat"
	"github.com/fxprof/fxprof/internal/object/dwarfsym"
	"github.com/fxprof/fxprof/internal/object/ehframe"
	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/internal/object/gotab"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/symtab"
)

// Options say where to look. The zero Options work.
type Options struct {
	// File is the library's own file, for one that is in memory or has been
	// deleted. If nil, the library's Path is opened.
	File io.ReaderAt
	// Root is put before the library's Path and the system's debug directory, for
	// a library from a container or from another machine's file system.
	Root string
	// SymbolDirs are searched first for debug files and unstripped copies.
	SymbolDirs []string
	// Tried, if not nil, is told of each file that is looked for: with a nil error
	// if it is used, and otherwise with the reason why not.
	Tried func(path string, err error)
}

// A Resolver names the addresses of one library. It is a [symtab.Resolver], and
// belongs to one goroutine at a time.
type Resolver struct {
	path    string
	codeID  library.CodeID
	files   []*elffile.File // the library's own and its debug file; one may be missing
	closers []io.Closer
	damage  error

	loaded    bool
	functions []function
	symbols   *symtab.SymbolTable
	frames    *ehframe.Table
	golang    *gotab.Table
	bolt      boltbat.Table
	dwarf     *dwarfsym.Info // once an address has needed it

	mangled, demangled string
}

// Open finds the library's file and its debug file. It fails if there is neither.
// Their contents are read when they are first needed.
func Open(info library.LibraryInfo, options Options) (*Resolver, error) {
	r := &Resolver{path: info.Path}
	s := search{Options: options, info: info, resolver: r}
	own, err := s.ownFile()
	if own != nil {
		r.files = append(r.files, own)
	}
	if own == nil || !dwarfsym.Has(own) {
		if debug := s.debugFile(own); debug != nil {
			r.files = append(r.files, debug)
		}
	}
	if r.codeID = s.info.CodeID; len(r.files) == 0 {
		return nil, err
	}
	return r, nil
}

// Close closes the files that Open opened.
func (r *Resolver) Close() (err error) {
	for _, c := range r.closers {
		err = cmp.Or(err, c.Close())
	}
	r.closers = nil
	return err
}

// Damage returns the first fault that was found in the library's tables, or nil.
// A fault costs only what that table would have told, so Resolve does not fail.
func (r *Resolver) Damage() error { return r.damage }

func (r *Resolver) note(err error) {
	if err != nil && r.damage == nil {
		r.damage = fmt.Errorf("%s: %w", r.path, err)
	}
}

// base is the address, as linked, that relative ones count from.
func (r *Resolver) base() uint64 { return r.files[0].Base }

func (r *Resolver) load() {
	if r.loaded {
		return
	}
	first := r.files[0]
	r.loaded, r.frames = true, ehframe.FromFile(first)
	if first.IsGo() {
		var err error
		r.golang, err = gotab.Find(first)
		r.note(err)
	}
	note, err := first.Contents(boltbat.Section)
	if note != nil {
		r.bolt, err = boltbat.Parse(note)
	}
	r.note(err)
}

// Resolve returns what is known about each relative address. Code without a name
// gets the address of its function as one, such as "0x1a20", if the unwind table
// says where that starts. A part of a function that BOLT has moved away is named
// after the whole.
func (r *Resolver) Resolve(rel []uint32) ([]symtab.Resolution, error) {
	r.load()
	resolutions := make([]symtab.Resolution, len(rel))
	var native []int // what is not Go code
	for i, address := range rel {
		if !r.resolveGo(&resolutions[i], r.base()+uint64(address)) {
			native = append(native, i)
		}
	}
	slices.SortFunc(native, func(a, b int) int { return cmp.Compare(rel[a], rel[b]) })
	addresses := make([]uint64, len(native))
	for k, i := range native {
		addresses[k] = r.base() + uint64(rel[i])
	}
	chains := r.locations(addresses)
	for k, i := range native {
		resolutions[i] = r.resolveNative(rel[i], chains[k])
	}
	return resolutions, nil
}

func (r *Resolver) resolveGo(into *symtab.Resolution, address uint64) bool {
	if r.golang == nil {
		return false
	}
	f, ok := r.golang.Func(address)
	if ok = ok && f.Start >= r.base(); ok {
		*into = symtab.Resolution{Symbol: r.symbolOf(f.Start, f.End, f.Name()), Locations: f.Locations(address)}
	}
	return ok
}

func (r *Resolver) symbolOf(start, end uint64, name string) symtab.Symbol {
	return symtab.Symbol{Address: uint32(start - r.base()), Size: uint32(min(end-start, 1<<31-1)), Name: name}
}

func (r *Resolver) locations(addresses []uint64) [][]symtab.Location {
	i := slices.IndexFunc(r.files, dwarfsym.Has)
	if i >= 0 && len(addresses) > 0 && r.dwarf == nil {
		var err error
		r.dwarf, err = dwarfsym.Open(r.files[i])
		r.note(err)
	}
	if r.dwarf == nil {
		return make([][]symtab.Location, len(addresses))
	}
	chains, err := r.dwarf.Locations(addresses)
	r.note(err)
	return chains
}

// demangle remembers the last name, as sorted addresses come a function at a time.
func (r *Resolver) demangle(name string) string {
	if name != r.mangled {
		r.mangled, r.demangled = name, symtab.Demangle(name)
	}
	return r.demangled
}

func (r *Resolver) resolveNative(rel uint32, chain []symtab.Location) symtab.Resolution {
	symbol, named := r.symbolTable().Lookup(rel)
	name := r.demangle(symbol.Name)
	if parent, _, ok := r.beforeBOLT(rel); ok {
		name = r.demangle(parent.Name)
	}
	if f, ok := r.frames.Find(r.base() + uint64(rel)); !named && ok && f.Start >= r.base() {
		symbol = r.symbolOf(f.Start, f.End, hexname.Of(f.Start-r.base()))
	}
	// The symbol's name is the better one: DWARF has only the bare name of a static
	// C++ function, and the internal alias of many a libc function.
	if named && len(chain) == 0 {
		chain = []symtab.Location{{Function: name}}
	} else if named && (chain[0].Function == "" || !r.isHiddenPart(symbol.Name)) {
		chain[0].Function = name
	}
	return symtab.Resolution{Symbol: symbol, Locations: chain}
}

// isHiddenPart reports whether a symbol is a part or a copy of a C function, such
// as f.cold, that only the debug file knows of. As in LLVM, that counts as f.
func (r *Resolver) isHiddenPart(symbol string) bool {
	return strings.Contains(symbol, ".") && r.demangle(symbol) == symbol && !r.files[0].Has(".symtab")
}

package code

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/fxprof/fxprof/internal/perf/jitdump"
	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/symtab"
)

// isDump knows a jitdump as perf does. Its writer maps it only to announce it.
func isDump(filePath string) bool { return dumpPID(filePath) > 0 }

// dumpPID returns the number in a name like jit-123.dump, or 0.
func dumpPID(filePath string) int {
	rest, hasPrefix := strings.CutPrefix(path.Base(filePath), "jit-")
	digits, hasSuffix := strings.CutSuffix(rest, ".dump")
	if !hasPrefix || !hasSuffix {
		return 0
	}
	pid, _ := strconv.Atoi(digits)
	return pid
}

// A dumpFile is the jitdump of a process. It never changes.
type dumpFile struct {
	path    string
	content *diskFile // nil if it could not be opened
	err     error     // why not
	place   jitPlace
}

func (s *Space) mapDump(m *perfevent.Mmap, filePath string) {
	if s.jit == nil {
		s.jit = s.newJIT(nil)
	}
	j, host := s.jit, s.catalog.options.Host
	// A child may still have its parent's dump mapped. A perf.data does not tell the pid within a container.
	isInherited := host.filesChange() && dumpPID(filePath) != j.place.pid
	if isInherited || j.dump != nil && j.dump.content != nil {
		return
	}
	dump := &dumpFile{path: filePath, place: j.place}
	for _, way := range host.dumpCandidates(m, filePath, s.catalog.options.SymbolDirs) {
		content, err := openDiskFile(way.root + way.path)
		if err == nil && host.filesChange() && uint32(inodeOf(content.opened)) != uint32(m.Inode) {
			content.close()
			err = fmt.Errorf("%s: %w", filePath, errReplaced)
		}
		if err == nil {
			content.spareDescriptor()
			dump.content, dump.err, j.follower = content, nil, newFollower(content, j.place)
			break
		}
		dump.err = cmp.Or(dump.err, err)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.dump = dump
}

// isTimed reports whether the time of an event can be compared with those of samples.
func (p jitPlace) isTimed(r *jitdump.Reader, e jitdump.Event) bool {
	const longestUptime = 1e18 // 31 years; the wall clock has passed that
	return p.monotonic && !r.CountsCycles() && e.Time > 0 && e.Time < longestUptime
}

// list adds the histories of those sorted addresses that the dump knows. Even with
// an error, it adds what came before it.
func (d *dumpFile) list(addresses []uint64, histories map[uint64]history) error {
	if d.content == nil {
		return d.err
	}
	within := func(start, size uint64) []uint64 {
		first, _ := slices.BinarySearch(addresses, start)
		end, _ := slices.BinarySearch(addresses, start+size)
		return addresses[first:end]
	}
	r := jitdump.NewReader(d.content)
	var events []jitdump.Event
	timed := true
	e, err := r.Next()
	for ; err == nil; e, err = r.Next() {
		timed = timed && d.place.isTimed(r, e)
		if len(within(e.Start, e.Function.Size)) > 0 || e.Moved && len(within(e.From, e.Function.Size)) > 0 {
			events = append(events, e)
		}
	}
	if err == io.EOF {
		err = nil
	}
	if !timed && !d.place.notAfter.IsZero() && changedAfter(d.content.opened.ModTime(), d.place.notAfter) {
		return fmt.Errorf("%s is newer than the recording", d.path)
	}
	files := functionFiles{}
	for _, e := range events {
		t := e.Time - d.place.clockOffset
		if e.Moved {
			for _, address := range within(e.From, e.Function.Size) {
				histories[address] = histories[address].then(occupant{from: t})
			}
		}
		name, lines := e.Function.Name(), e.Function.Lines()
		for _, address := range within(e.Start, e.Function.Size) {
			f := dumpedFunction(e, name, lines, address)
			files.add(f)
			histories[address] = histories[address].then(occupant{t, f})
		}
	}
	files.unify()
	if !timed {
		err = cmp.Or(err, dropTimes(histories))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.path, err)
	}
	return nil
}

func dumpedFunction(e jitdump.Event, name string, lines []jitdump.Line, address uint64) *function {
	base := address &^ (regionSize - 1)
	start := max(e.Start, base)
	symbol := symtab.Symbol{Address: uint32(start - base), Size: uint32(min(e.Start+e.Function.Size-start, regionSize)), Name: name}
	f := jitFunction(symbol, address)
	if len(lines) > 0 {
		f.frame.StartFile = cmp.Or(f.frame.File, lines[0].File)
	}
	if next := sort.Search(len(lines), func(i int) bool { return lines[i].Offset > address-e.Start }); next > 0 {
		f.frame.File, f.frame.Line = lines[next-1].File, lines[next-1].Line
	}
	return &f
}

// functionFiles holds the frames of each name. A compiler may give lines for only
// some of a function's tiers, and they must have one file to be one function.
type functionFiles map[string][]*function

func (files functionFiles) add(f *function) {
	files[f.frame.Function] = append(files[f.frame.Function], f)
}

func (files functionFiles) unify() {
	for _, namesakes := range files {
		file := ""
		for _, f := range namesakes {
			file = cmp.Or(file, f.frame.StartFile)
		}
		for _, f := range namesakes {
			f.frame.StartFile = cmp.Or(f.frame.StartFile, file)
			f.frame.File = cmp.Or(f.frame.File, f.frame.StartFile)
		}
	}
}

var errOtherClock = errors.New("several functions have had one address, and its clock is not that of the samples; perf record needs -k mono")

// dropTimes keeps a name for all time where an address has had only one.
func dropTimes(histories map[uint64]history) (err error) {
	for address, h := range histories {
		only, ok := h.only()
		if !ok {
			err = errOtherClock
		}
		histories[address] = history{{dawn, only}}
	}
	return err
}

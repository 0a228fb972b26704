package code

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/library"
)

// kernel uses the running kernel's symbols if it is the same build. It may have
// been started anew, and then lies elsewhere, as do its modules.
func (h Past) kernel(mappings []perfevent.Mmap) ([]library.LibraryInfo, error) {
	then, ok := h.describeKernel(mappings)
	if !ok {
		return nil, errors.New("the recording does not say where the kernel was")
	}
	if !h.isRunning(then.core.CodeID) {
		return then.unnamed(), errors.New("the recording is not known to be of the kernel that is running")
	}
	now, err := kernelLibraries()
	if err != nil {
		return then.unnamed(), err
	}
	anchor, err := kernelAddressOf(then.anchorName)
	if err != nil {
		return then.unnamed(), err
	}
	return then.withSymbols(now, anchor)
}

func (h Past) isRunning(id library.CodeID) bool {
	if id == (library.CodeID{}) {
		release, _ := Uname()
		return h.Release != "" && h.Release == release
	}
	_, running := idsFromNotes(kernelNotes)
	return id == running
}

// A recordedKernel is what a perf.data says about its kernel.
type recordedKernel struct {
	core    library.LibraryInfo
	modules []library.LibraryInfo
	// perf gives the address of one symbol, which is _text or _stext.
	anchorName string
	anchor     uint64
}

func (h Past) describeKernel(mappings []perfevent.Mmap) (k recordedKernel, ok bool) {
	for _, m := range mappings {
		anchorName, isCore := strings.CutPrefix(m.Path, kernelName)
		if !isCore {
			k.modules = append(k.modules, h.describeModule(m))
			continue
		}
		// Older versions of perf start the mapping at the first symbol, which is a
		// per-CPU variable near 0, and let it run to the end of memory.
		start := max(m.Start, m.Offset)
		if m.Offset == 0 && start < 1<<30 || start >= m.End {
			continue
		}
		m.Path = kernelName
		k.core, k.anchorName, k.anchor, ok = unopened(kernelName, kernelName, h.buildID(&m)), anchorName, m.Offset, true
		k.core.BaseAVMA, k.core.AVMARange = start, library.Range{Start: start, End: start + min(m.End-start, 1<<30)}
	}
	return k, ok
}

// describeModule takes a path like "[ext4]" or "/lib/modules/6.1/kernel/dm-mod.ko.xz".
func (h Past) describeModule(m perfevent.Mmap) library.LibraryInfo {
	name, _, _ := strings.Cut(path.Base(m.Path), ".ko")
	name = strings.ReplaceAll(strings.Trim(name, "[]"), "-", "_")
	info := unopened(name, name, h.buildID(&m))
	info.BaseAVMA, info.AVMARange = m.Start, library.Range{Start: m.Start, End: m.End}
	return info
}

// unnamed returns the libraries without symbols. The modules come last, as the
// kernel's range may be too large.
func (k recordedKernel) unnamed() []library.LibraryInfo {
	if k.anchorName != "_text" {
		// A vmlinux counts from _text, and would give these addresses wrong names.
		k.core.DebugID, k.core.CodeID = library.DebugID{}, library.CodeID{}
	}
	return append([]library.LibraryInfo{k.core}, k.modules...)
}

// withSymbols moves the running kernel, whose anchor is at an address, to where it
// lay. A module has symbols if it has neither moved nor been built anew.
// BPF programs come and go, so they are left out.
func (k recordedKernel) withSymbols(now []library.LibraryInfo, anchor uint64) ([]library.LibraryInfo, error) {
	const alignment = 1 << 16 // of any kernel's image
	shift := k.anchor - anchor
	if shift%alignment != 0 {
		return k.unnamed(), errors.New("the kernel lay elsewhere than it does now")
	}
	var then []library.LibraryInfo
	for _, info := range now {
		if info.Name == kernelName {
			then = append(then, shifted(info, shift))
		}
	}
	for _, m := range k.modules {
		i := slices.IndexFunc(now, func(info library.LibraryInfo) bool { return info.Name == m.Name })
		if i >= 0 && now[i].BaseAVMA == m.BaseAVMA && (m.CodeID == now[i].CodeID || m.CodeID == library.CodeID{}) {
			m = now[i]
		}
		then = append(then, m)
	}
	return then, nil
}

func shifted(info library.LibraryInfo, by uint64) library.LibraryInfo {
	info.BaseAVMA += by
	info.AVMARange = library.Range{Start: info.AVMARange.Start + by, End: info.AVMARange.End + by}
	return info
}

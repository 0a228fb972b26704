package recorder

import (
	"fmt"
	"testing"

	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
)

func TestTheKernelOfAnEarlierBoot(t *testing.T) {
	at := func(name string, start uint64) library.LibraryInfo {
		return library.LibraryInfo{Name: name, BaseAVMA: start, AVMARange: library.Range{Start: start, End: start + 0x1000}}
	}
	now := []library.LibraryInfo{at(kernelName, 0x600000), at("dm_mod", 0x900000), at("ext4", 0xa00000), at("bpf", 0xb00000)}
	modules := []perfevent.Mmap{{Start: 0x900000, Path: "/lib/modules/6.1/dm-mod.ko.xz"}, {Start: 0xa00000, Path: "[xfs]"}, {Start: 0xc00000, Path: "[ext4]"}}
	for text, want := range map[uint64][]library.LibraryInfo{0x600000: now[:2], 0x200000: {at(kernelName, 0x200000), now[1]}, 0x601000: nil} {
		testenv.Equal(t, fmt.Sprintf("from %#x", text), asRecorded(now, perfevent.Mmap{Offset: text, Path: kernelName + "_text"}, modules), want)
	}
}

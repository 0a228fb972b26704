package recorder

import (
	endian "encoding/binary"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fxprof/fxprof/internal/object/elfnote"
	"github.com/fxprof/fxprof/internal/perf/perfevent"
	"github.com/fxprof/fxprof/internal/perf/procfs"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

// describeHost fills in what the options say about this machine.
func describeHost(o *profile.Options) {
	cpus, _ := perfevent.OnlineCPUs()
	o.OS, o.LogicalCPUs = "Linux "+kernelRelease(), len(cpus)
	if f, err := os.Open("/proc/cpuinfo"); err == nil {
		defer f.Close()
		first := make([]byte, 1024) // the whole file is slow to make on a large machine
		n, _ := f.Read(first)
		_, rest, _ := strings.Cut(string(first[:n]), "model name\t: ")
		o.CPU, _, _ = strings.Cut(rest, "\n")
	}
}

func uname() *unix.Utsname {
	var name unix.Utsname
	unix.Uname(&name)
	return &name
}

func kernelRelease() string { return unix.ByteSliceToString(uname().Release[:]) }
func kernelMachine() string { return unix.ByteSliceToString(uname().Machine[:]) }

func inodeOf(stat fs.FileInfo) uint64 { return stat.Sys().(*syscall.Stat_t).Ino }

// generationOf is not known on every file system.
func generationOf(file *os.File) (generation uint32, known bool) {
	const getVersion = 0x8008_7601 // FS_IOC_GETVERSION, which x/sys lacks. File systems write 32 bits.
	n, err := unix.IoctlGetInt(int(file.Fd()), getVersion)
	return uint32(n), err == nil
}

// bootTime is when the clock of records showed 0, had the machine never slept.
func bootTime() time.Time { return time.Now().Add(-time.Duration(perfevent.Now())) }

// isScarce reports whether keeping a file open would leave too few descriptors to
// name the frames and save the profile. The kernel hands out the lowest free one.
func isScarce(file *os.File) bool {
	var limit unix.Rlimit
	reserve := uint64(8 + 2*runtime.GOMAXPROCS(0))
	return unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && uint64(file.Fd())+reserve > limit.Cur
}

const kernelNotes = "/sys/kernel/notes"

func kernelCodeID() library.CodeID {
	_, id := idsFromNotes(kernelNotes)
	return id
}

// kernelLibraries returns the running kernel and its modules, with their symbols.
func kernelLibraries() ([]library.LibraryInfo, error) {
	f, err := os.Open("/proc/kallsyms")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	modules, err := symtab.ParseKallsyms(f)
	if err != nil {
		return nil, err
	}
	var libraries []library.LibraryInfo
	runs := map[string]int{}
	for i, m := range modules {
		info := library.LibraryInfo{
			BaseAVMA: m.Start, AVMARange: library.Range{Start: m.Start, End: m.End},
			Name: m.Name, DebugName: m.Name, Path: m.Name, DebugPath: m.Name,
			Arch: strings.Replace(runtime.GOARCH, "amd64", "x86_64", 1), SymbolTable: m.Table,
		}
		// Each run of a scattered module counts from its own start, so each must be
		// a library of its own.
		if runs[m.Name]++; runs[m.Name] > 1 {
			info.Path += "#" + strconv.Itoa(runs[m.Name])
		} else if i == 0 {
			info.DebugPath = "/usr/lib/debug/boot/vmlinux-" + kernelRelease()
			info.DebugID, info.CodeID = idsFromNotes(kernelNotes)
		} else {
			info.DebugID, info.CodeID = idsFromNotes("/sys/module/" + m.Name + "/notes/.note.gnu.build-id")
		}
		libraries = append(libraries, info)
	}
	return libraries, nil
}

func idsFromNotes(path string) (library.DebugID, library.CodeID) {
	notes, _ := os.ReadFile(path) // without them the ids are zero
	return library.IDsFromBuildID(elfnote.BuildID(notes, endian.NativeEndian))
}

// ownVDSO returns a copy of our vdso, which is every 64-bit process's, or nil.
func ownVDSO() []byte {
	mappings, _ := procfs.Mappings(os.Getpid())
	for _, m := range mappings {
		if m.Path != vdsoName {
			continue
		}
		memory, err := os.Open("/proc/self/mem")
		if err != nil {
			return nil
		}
		defer memory.Close()
		image := make([]byte, m.End-m.Start)
		if _, err := memory.ReadAt(image, int64(m.Start)); err == nil {
			return image
		}
	}
	return nil
}

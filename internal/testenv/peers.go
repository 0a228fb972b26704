package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// PerfRecord runs a command under Linux perf, with stacks, and returns the path of the recording.
func PerfRecord(t testing.TB, command ...string) string {
	t.Helper()
	return perfRecord(t, "--call-graph=fp", command)
}

func perfRecord(t testing.TB, flag string, command []string) string {
	t.Helper()
	data := filepath.Join(t.TempDir(), "perf.data")
	record := []string{"record", "-q", "--no-buildid-cache", "-e", "cpu-clock", "-F", "1000", flag, "-o", data, "--"}
	if exec.Command(Tool(t, "perf"), append(record, "true")...).Run() != nil {
		Missing(t, "permission for perf record")
	}
	Run(t, "perf", append(record, command...)...)
	return data
}

// SamplyImport converts a recording with samply, which asks no server for
// anything when it only saves, and returns the path of the profile.
func SamplyImport(t testing.TB, perfData string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "samply.json.gz")
	Run(t, "samply", "import", "--save-only", "-o", path, perfData)
	return path
}

// BOLT compiles a C file that takes no arguments, and optimises it with llvm-bolt
// for such a run. It returns the paths of both binaries.
func BOLT(t testing.TB, source string) (original, optimized string) {
	t.Helper()
	bolt := Tool(t, "llvm-bolt-19")
	original = Compile(t, "gcc", "program", "-O2", "-g", "-fno-reorder-blocks-and-partition", "-Wl,--emit-relocs", source)
	optimized = original + ".bolt"
	Perf2BOLT(t, "-nl", "-p", perfRecord(t, "--all-user", []string{original}), "-o", original+".fdata", original)
	Run(t, bolt, original, "-o", optimized, "-data", original+".fdata", "-enable-bat", "-reorder-blocks=ext-tsp", "-split-functions", "-split-all-cold")
	return original, optimized
}

// Perf2BOLT runs perf2bolt, which is llvm-bolt under exactly that name.
func Perf2BOLT(t testing.TB, args ...string) {
	t.Helper()
	Output(t, &exec.Cmd{Path: Tool(t, "llvm-bolt-19"), Args: append([]string{"perf2bolt"}, args...)})
}

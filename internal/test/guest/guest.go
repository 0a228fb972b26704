package guest

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fxprof/fxprof/internal/test/guest/job"
	"github.com/fxprof/fxprof/internal/test/testenv"
)

// A Machine describes a guest. It has the C library and busybox's shell and
// commonest tools, with proc, sysfs, cgroup2 and tracefs in their usual places.
type Machine struct {
	Programs []string // paths of files to put in /bin, which is the PATH
	Modules  []string // kernel modules of Debian's installer to load, in order, such as "crc32_generic"
	CPUs     int      // 1 by default
	// SteadyClock makes each instruction take 2 ns, however busy the host is. A
	// second of the guest's CPU time then takes several, and its sleep takes none.
	SteadyClock bool
}

// An Outcome is what a guest left behind.
type Outcome struct {
	Commands []Result
	dir      string
}

// File returns the path of a copy of a file that the commands left in their working directory.
func (o Outcome) File(name string) string { return filepath.Join(o.dir, name) }

// A Result is what came of one command.
type Result struct {
	Command string
	job.Result
}

// Must fails the test unless the command exited with 0.
func (r Result) Must(t testing.TB) {
	t.Helper()
	if r.Status != 0 {
		t.Fatalf("in the guest, %q exited with %d:\n%s%s", r.Command, r.Status, r.Stdout, r.Stderr)
	}
}

// Run boots the machine, gives each command in turn to a new shell, and powers
// off. What a command leaves in the background runs on during the later ones.
func (m Machine) Run(t testing.TB, commands ...string) Outcome {
	t.Helper()
	report := readReport(t, m.boot(t, commands))
	outcome := Outcome{dir: t.TempDir()}
	for i, result := range report.Results {
		outcome.Commands = append(outcome.Commands, Result{commands[i], result})
	}
	for name, content := range report.Files {
		testenv.Must(t, os.WriteFile(outcome.File(name), content, 0o666))
	}
	return outcome
}

// boot returns all that the guest wrote to its console.
func (m Machine) boot(t testing.TB, commands []string) string {
	t.Helper()
	qemu, kernel := testenv.Tool(t, "qemu-system-aarch64"), filepath.Join(installerDir, "linux")
	for path, debianPackage := range map[string]string{kernel: "debian-installer-12-netboot-arm64", libraryDir: "libc6-arm64-cross"} {
		if _, err := os.Stat(path); err != nil {
			testenv.Missing(t, debianPackage)
		}
	}
	// The implementation-defined kind of pointer authentication is far quicker to emulate than the standard one.
	args := []string{"-M", "virt", "-cpu", "max,pauth-impdef=on", "-m", "1G",
		"-smp", strconv.Itoa(cmp.Or(m.CPUs, 1)), "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", kernel, "-initrd", m.image(t, commands), "-append", "console=ttyAMA0 loglevel=1 panic=-1 cryptomgr.notests"}
	if m.SteadyClock {
		args = append(args, "-icount", "shift=1,sleep=off")
	}
	ctx, cancel := context.WithTimeout(t.Context(), timeLeft(t))
	defer cancel()
	return testenv.Output(t, exec.CommandContext(ctx, qemu, args...))
}

// timeLeft ends a guest that hangs before the test itself is ended, which would leave qemu running.
func timeLeft(t testing.TB) time.Duration {
	const limit, margin = 10 * time.Minute, 5 * time.Second
	if test, ok := t.(*testing.T); ok {
		if deadline, ok := test.Deadline(); ok {
			return min(limit, time.Until(deadline)-margin)
		}
	}
	return limit
}

func readReport(t testing.TB, console string) (report job.Report) {
	t.Helper()
	_, line, found := strings.Cut(console, job.ReportPrefix)
	if !found {
		t.Fatalf("the guest sent no report:\n%s", console)
	}
	line, _, _ = strings.Cut(line, "\n")
	r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(line)))
	testenv.Must(t, err)
	testenv.Must(t, json.NewDecoder(r).Decode(&report))
	return report
}

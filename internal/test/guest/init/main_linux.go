// Init is the first process of the emulated guest. It does one job, prints the
// report on the console, and powers the machine off.
package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/fxprof/fxprof/internal/test/guest/job"
)

func main() {
	if os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, "this program powers the machine off, so it runs only as the first process of a guest")
		os.Exit(2)
	}
	if err := run(); err != nil {
		fmt.Println("init:", err)
	}
	unix.IoctlSetInt(unix.Stdout, unix.TCSBRK, 1) // This waits until the console has sent everything.
	unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF)
}

func run() error {
	var j job.Job
	text, err := os.ReadFile(job.Path)
	if err := errors.Join(err, json.Unmarshal(text, &j)); err != nil {
		return err
	}
	if err := setUp(j.Modules); err != nil {
		return err
	}
	var report job.Report
	for _, command := range j.Commands {
		fmt.Println("$", command)
		result, err := runCommand(command)
		if err != nil {
			return err
		}
		report.Results = append(report.Results, result)
	}
	report.Files, err = readFiles(job.WorkDir)
	if err != nil {
		return err
	}
	return send(report)
}

func setUp(modules []string) error {
	for _, m := range []struct{ kind, dir string }{
		{"devtmpfs", "/dev"}, {"proc", "/proc"}, {"sysfs", "/sys"}, {"tmpfs", "/tmp"}, {"tmpfs", job.WorkDir},
		{"cgroup2", "/sys/fs/cgroup"}, {"tracefs", "/sys/kernel/tracing"},
	} {
		if err := errors.Join(os.MkdirAll(m.dir, 0o755), unix.Mount(m.kind, m.dir, m.kind, 0, "")); err != nil {
			return fmt.Errorf("mounting %s: %w", m.dir, err)
		}
	}
	for _, path := range modules {
		image, err := os.ReadFile(path)
		if err := errors.Join(err, unix.InitModule(image, "")); err != nil {
			return fmt.Errorf("loading %s: %w", path, err)
		}
	}
	return errors.Join(os.Setenv("PATH", "/bin"), os.Setenv("HOME", "/tmp"))
}

// runCommand collects output in files, because it would wait on a pipe for as
// long as anything that the command left in the background runs.
func runCommand(command string) (job.Result, error) {
	stdout, err1 := os.CreateTemp("", "stdout")
	stderr, err2 := os.CreateTemp("", "stderr")
	if err := errors.Join(err1, err2); err != nil {
		return job.Result{}, err
	}
	defer stdout.Close()
	defer stderr.Close()
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = job.WorkDir, stdout, stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return job.Result{}, err
	}
	out, err1 := os.ReadFile(stdout.Name())
	messages, err2 := os.ReadFile(stderr.Name())
	return job.Result{Stdout: string(out), Stderr: string(messages), Status: cmd.ProcessState.ExitCode()}, errors.Join(err1, err2)
}

func readFiles(dir string) (map[string][]byte, error) {
	entries, err := os.ReadDir(dir)
	files := map[string][]byte{}
	for _, entry := range entries {
		if err == nil && entry.Type().IsRegular() {
			files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
		}
	}
	return files, err
}

func send(report job.Report) error {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(w).Encode(report), w.Close()); err != nil {
		return err
	}
	_, err := fmt.Println(job.ReportPrefix + base64.StdEncoding.EncodeToString(packed.Bytes()))
	return err
}

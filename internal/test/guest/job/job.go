// Package job holds what a test and the init process of its guest tell each other.
package job

// Paths in the guest.
const (
	Path    = "/job.json" // holds the Job
	WorkDir = "/work"     // commands start here
)

// ReportPrefix starts the console line that holds the Report, as gzipped JSON in base64.
const ReportPrefix = "guest report: "

// A Job is what the guest does between booting and powering off.
type Job struct {
	Modules  []string // paths of kernel modules, in the order of loading
	Commands []string // for sh
}

// A Report is what came of a Job.
type Report struct {
	Results []Result          // one for each command
	Files   map[string][]byte // those left in WorkDir, by name
}

// A Result is what came of one command.
type Result struct {
	Stdout, Stderr string
	Status         int // -1 if a signal ended the shell
}

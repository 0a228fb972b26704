package live

import pprof "github.com/google/pprof/profile"

// CPUProfilerOutput ends the recording, and returns what runtime/pprof wrote during it.
func (r *Recording) CPUProfilerOutput() (*pprof.Profile, error) {
	r.end()
	return pprof.Merge(r.capture.outputs)
}

var ProcessCPUTime = processCPUTime

// Package pprofconv converts between pprof's files and profiles for the Firefox Profiler.
//
//	p, err := pprofconv.Read(file, pprofconv.Options{SampleType: "alloc_space"})
//	if err != nil {
//		return err
//	}
//	return p.WriteFile("heap.json.gz")
//
// pprof has no time axis. The timeline of a profile from [Read] means nothing,
// which its title says, and [Write] drops times, markers and counters.
//
// The viewer knows only three units, so the type and the unit of a sample are
// the process labels "sample_type" and "sample_unit". Each type is a process.
package pprofconv

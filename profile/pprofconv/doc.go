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
// Sample types, their period and the labels of samples are kept in both directions.
// Each sample type has processes of its own.
package pprofconv

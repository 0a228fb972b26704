package perfevent

import "slices"

// Types of event, from linux/perf_event.h.
const (
	typeHardware   = 0
	typeSoftware   = 1
	typeTracepoint = 2
	typeCache      = 3
)

// A generic is an event that has the same number on every machine.
type generic struct {
	kind, config uint64
	names        []string // perf's own first, then the others that it accepts
}

var generics = slices.Concat(
	numbered(typeSoftware, [][]string{
		{"cpu-clock"}, {"task-clock"}, {"page-faults", "faults"}, {"context-switches", "cs"}, {"cpu-migrations", "migrations"},
		{"minor-faults"}, {"major-faults"}, {"alignment-faults"}, {"emulation-faults"}, {"dummy"}, {"bpf-output"}, {"cgroup-switches"},
	}),
	numbered(typeHardware, [][]string{
		{"cycles", "cpu-cycles"}, {"instructions"}, {"cache-references"}, {"cache-misses"}, {"branches", "branch-instructions"},
		{"branch-misses"}, {"bus-cycles"}, {"stalled-cycles-frontend", "idle-cycles-frontend"},
		{"stalled-cycles-backend", "idle-cycles-backend"}, {"ref-cycles"},
	}),
	cacheEvents(),
)

func numbered(kind uint64, names [][]string) (events []generic) {
	for config, n := range names {
		events = append(events, generic{kind, uint64(config), n})
	}
	return events
}

// cacheEvents have a byte each for the cache, the operation and whether only misses count.
func cacheEvents() (events []generic) {
	operations := []struct{ one, many string }{{"load", "loads"}, {"store", "stores"}, {"prefetch", "prefetches"}}
	for i, cache := range []string{"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"} {
		for j, operation := range operations {
			config := uint64(i | j<<8)
			events = append(events,
				generic{typeCache, config, []string{cache + "-" + operation.many}},
				generic{typeCache, config | 1<<16, []string{cache + "-" + operation.one + "-misses"}})
		}
	}
	return events
}

// CounterName returns perf's name for a hardware, cache or software event, or "".
func CounterName(kind, config uint64) string {
	for _, g := range generics {
		if g.kind == kind && g.config == config {
			return g.names[0]
		}
	}
	return ""
}

package live

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/internal/formats/locations"
	"github.com/fxprof/fxprof/internal/formats/pprofwire"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/traceconv"
)

// labelledCPU is a type of its own, as it counts the same samples as the timeline does.
var labelledCPU = profile.SampleType{Name: "labelled_cpu", Unit: "nanoseconds"}

// addLabelledCPU adds the CPU profiler's output, if the program has given it labels. The trace has
// times and no labels, and the output has labels and no times. One stack can have several labels,
// so putting them on the timeline would be guesswork.
func addLabelledCPU(p *profile.Profile, outputs []*pprof.Profile, program traceconv.Options) error {
	hasLabels := func(output *pprof.Profile) bool {
		return slices.ContainsFunc(output.Sample, func(s *pprof.Sample) bool { return len(s.Label) > 0 })
	}
	if !slices.ContainsFunc(outputs, hasLabels) {
		return nil
	}
	output, err := pprof.Merge(outputs)
	if err != nil {
		return fmt.Errorf("live: the pprof labels are missing: %w", err)
	}
	proc := p.AddProcess(cmp.Or(program.Name, "Go program"), program.PID, 0)
	proc.SetID(program.ID)
	proc.SetLabel(library.LanguageLabel, string(library.Go))
	proc.SetSampleType(labelledCPU)
	proc.SetUntimed()
	th := proc.AddThread("CPU by label", program.PID, 0)
	th.SetID(program.ID + ": labels")
	th.SetVisibility(profile.Visible)

	importer := locations.NewImporter(p, output.Location)
	for _, m := range output.Mapping {
		importer.AddMapping(m, locations.Describe(m))
	}
	for _, s := range output.Sample {
		stack, err := importer.Stack(proc, s.Location)
		if err != nil {
			return fmt.Errorf("live: some pprof labels are missing: %w", err)
		}
		cpu := time.Duration(s.Value[0]) * program.Interval
		th.AddLabeledSample(0, stack, 0, float64(cpu)/labelledCPU.PerWeight(), p.InternLabels(pprofwire.AppendLabels(nil, s)...))
	}
	p.AddNote(profile.Note{Topic: "Labels", Text: "the runtime gives pprof labels without times, so they are in the sample type " + labelledCPU.Name + " and not on the timeline"})
	return nil
}

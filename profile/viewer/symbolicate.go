package viewer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fxprof/fxprof/symtab"
)

// The shapes of Mozilla's symbolication API, version 5.
type (
	symbolicateRequest struct {
		Jobs []job `json:"jobs"`
		job        // a single one may stand alone
	}
	job struct {
		MemoryMap [][2]string  `json:"memoryMap"` // debug name and id
		Stacks    [][][2]int64 `json:"stacks"`    // index in MemoryMap and address
	}
	symbolicateResponse struct {
		Results []jobResult `json:"results"`
	}
	jobResult struct {
		Found  map[string]bool `json:"found_modules"`
		Stacks [][]frameResult `json:"stacks"`
	}
	frameResult struct {
		Frame          int    `json:"frame"`
		Module         string `json:"module"`
		ModuleOffset   hex    `json:"module_offset"`
		FunctionOffset *hex   `json:"function_offset,omitempty"`
		FunctionSize   hex    `json:"function_size,omitempty"`
		position
		Inlines []position `json:"inlines,omitempty"` // innermost first
	}
	position struct {
		Function string `json:"function,omitempty"`
		File     string `json:"file,omitempty"`
		Line     int    `json:"line,omitempty"`
	}
)

func (all libraries) symbolicate(request symbolicateRequest) (symbolicateResponse, error) {
	if request.Stacks != nil {
		request.Jobs = append(request.Jobs, request.job)
	}
	response := symbolicateResponse{Results: make([]jobResult, len(request.Jobs))}
	for i, j := range request.Jobs {
		var err error
		if response.Results[i], err = all.run(j); err != nil {
			return response, err
		}
	}
	return response, nil
}

func (all libraries) run(j job) (jobResult, error) {
	addresses := make([][]uint32, len(j.MemoryMap))
	for _, stack := range j.Stacks {
		for _, f := range stack {
			if f[0] < 0 || f[0] >= int64(len(addresses)) || f[1] < 0 || f[1] > math.MaxUint32 {
				return jobResult{}, fmt.Errorf("the frame %v is not an index in memoryMap and a 32-bit address", f)
			}
			addresses[f[0]] = append(addresses[f[0]], uint32(f[1]))
		}
	}
	result := jobResult{Found: map[string]bool{}, Stacks: make([][]frameResult, len(j.Stacks))}
	answers := make([][]symtab.Resolution, len(addresses))
	for i, module := range j.MemoryMap {
		slices.Sort(addresses[i])
		addresses[i] = slices.Compact(addresses[i])
		result.Found[module[0]+"/"+module[1]] = nil == all.use(module[0], module[1], func(l *lib) (err error) {
			answers[i], err = l.resolver.Resolve(addresses[i])
			return err
		})
	}
	for i, stack := range j.Stacks {
		result.Stacks[i] = make([]frameResult, len(stack))
		for k, f := range stack {
			out := &result.Stacks[i][k]
			*out = frameResult{Frame: k, Module: j.MemoryMap[f[0]][0], ModuleOffset: hex(f[1])}
			if at, _ := slices.BinarySearch(addresses[f[0]], uint32(f[1])); answers[f[0]] != nil {
				out.describe(answers[f[0]][at])
			}
		}
	}
	return result, nil
}

func (f *frameResult) describe(r symtab.Resolution) {
	for _, l := range slices.Backward(r.Locations) {
		f.Inlines = append(f.Inlines, position{l.Function, l.File, l.Line})
	}
	if n := len(f.Inlines); n > 0 {
		f.position, f.Inlines = f.Inlines[n-1], f.Inlines[:n-1]
	}
	if f.Function = cmp.Or(f.Function, r.Symbol.Name); r.Symbol.Name != "" {
		f.FunctionOffset, f.FunctionSize = new(f.ModuleOffset-hex(r.Symbol.Address)), hex(r.Symbol.Size)
	} else if f.Function != "" {
		f.FunctionOffset = new(hex)
	}
}

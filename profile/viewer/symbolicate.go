package viewer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fxprof/fxprof/symtab"
)

// The shapes of Mozilla's symbolication API, version 5.
type (
	symbolicateRequest struct {
		// The decoder drops what does not fit an array, so the last place shows that there were too many.
		Jobs [maxJobs + 1]*job `json:"jobs"`
		job                    // a single one may stand alone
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

const (
	maxJobs   = 1024
	maxAnswer = 128 << 20 // bytes of JSON, roughly
	// perObject is about what the keys and numbers of one object in the answer take.
	perObject = 128
)

// A budget is how much the answer may still grow. A short request can ask for long names many times over.
type budget int

func (b *budget) spend(bytes int) error {
	*b -= budget(bytes)
	if *b < 0 {
		return fmt.Errorf("the answer would be larger than the limit of %d MiB: ask for fewer frames at a time", maxAnswer>>20)
	}
	return nil
}

func (all libraries) symbolicate(request symbolicateRequest) (symbolicateResponse, error) {
	if request.Jobs[maxJobs] != nil {
		return symbolicateResponse{}, fmt.Errorf("the request has more than the limit of %d jobs", maxJobs)
	}
	if request.Stacks != nil {
		request.Jobs[maxJobs] = &request.job
	}
	response, room := symbolicateResponse{Results: []jobResult{}}, budget(maxAnswer)
	for _, j := range request.Jobs {
		if j == nil {
			continue
		}
		result, err := all.run(j, &room)
		if err != nil {
			return symbolicateResponse{}, err
		}
		response.Results = append(response.Results, result)
	}
	return response, nil
}

// addresses returns the distinct addresses of each module, in order.
func (j *job) addresses(room *budget) ([][]uint32, error) {
	if err := room.spend(perObject * (len(j.MemoryMap) + len(j.Stacks))); err != nil {
		return nil, err
	}
	addresses := make([][]uint32, len(j.MemoryMap))
	for _, stack := range j.Stacks {
		for _, f := range stack {
			if f[0] < 0 || f[0] >= int64(len(addresses)) || f[1] < 0 || f[1] > math.MaxUint32 {
				return nil, fmt.Errorf("the frame %v is not an index in memoryMap and a 32-bit address", f)
			}
			if err := room.spend(perObject + jsonLength(j.MemoryMap[f[0]][0])); err != nil {
				return nil, err
			}
			addresses[f[0]] = append(addresses[f[0]], uint32(f[1]))
		}
	}
	for i := range addresses {
		slices.Sort(addresses[i])
		addresses[i] = slices.Compact(addresses[i])
	}
	return addresses, nil
}

func (all libraries) run(j *job, room *budget) (jobResult, error) {
	addresses, err := j.addresses(room)
	if err != nil {
		return jobResult{}, err
	}
	result := jobResult{Found: map[string]bool{}, Stacks: make([][]frameResult, len(j.Stacks))}
	answers := make([][]symtab.Resolution, len(addresses))
	for i, module := range j.MemoryMap {
		binary, err := all.open(module[0], module[1])
		if err == nil {
			answers[i], err = binary.Resolve(addresses[i])
		}
		result.Found[module[0]+"/"+module[1]] = err == nil
	}
	for i, stack := range j.Stacks {
		result.Stacks[i] = make([]frameResult, len(stack))
		for k, f := range stack {
			out := &result.Stacks[i][k]
			*out = frameResult{Frame: k, Module: j.MemoryMap[f[0]][0], ModuleOffset: hex(f[1])}
			if answers[f[0]] == nil {
				continue
			}
			at, _ := slices.BinarySearch(addresses[f[0]], uint32(f[1]))
			out.describe(answers[f[0]][at])
			if err := room.spend(out.namesLength()); err != nil {
				return jobResult{}, err
			}
		}
	}
	return result, nil
}

// jsonLength is at least the length of a string in JSON.
func jsonLength(text string) int {
	const escaped = len(`\u0000`)
	if strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' }) {
		return escaped * len(text)
	}
	return len(text) + strings.Count(text, `"`) + strings.Count(text, `\`)
}

func (f *frameResult) namesLength() int {
	length := jsonLength(f.Function) + jsonLength(f.File)
	for _, inlined := range f.Inlines {
		length += perObject + jsonLength(inlined.Function) + jsonLength(inlined.File)
	}
	return length
}

func (f *frameResult) describe(r symtab.Resolution) {
	for _, l := range slices.Backward(r.Locations) {
		f.Inlines = append(f.Inlines, position{l.Function, l.File, l.Line})
	}
	if n := len(f.Inlines); n > 0 {
		f.position, f.Inlines = f.Inlines[n-1], f.Inlines[:n-1]
	}
	f.Function = cmp.Or(f.Function, r.Symbol.Name)
	if r.Symbol.Name != "" {
		f.FunctionOffset, f.FunctionSize = new(f.ModuleOffset-hex(r.Symbol.Address)), hex(r.Symbol.Size)
	} else if f.Function != "" {
		f.FunctionOffset = new(hex)
	}
}

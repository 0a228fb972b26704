package viewer

import (
	"fmt"
	"io"
	"slices"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/symtab"
)

type sourceRequest struct {
	DebugName    string `json:"debugName"`
	DebugID      string `json:"debugId"`
	ModuleOffset hex    `json:"moduleOffset"`
	File         string `json:"file"`
}

type sourceResponse struct {
	Source string `json:"source"`
}

const maxSource = 32 << 20

// source goes by the binary's debug information, never by the profile, which may be anyone's.
func (all libraries) source(request sourceRequest) (sourceResponse, error) {
	err := all.use(request.DebugName, request.DebugID, func(l *lib) error {
		if !slices.ContainsFunc(l.resolve(uint32(request.ModuleOffset)).Locations, func(at symtab.Location) bool { return at.File == request.File }) {
			return fmt.Errorf("the debug information of %s does not name %.200q at %#x", request.DebugName, request.File, uint32(request.ModuleOffset))
		}
		return nil
	})
	if err != nil {
		return sourceResponse{}, err
	}
	file, err := safefile.Open(request.File)
	if err != nil {
		return sourceResponse{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSource+1))
	if len(text) > maxSource {
		err = fmt.Errorf("%s is larger than the limit of %d MiB", request.File, maxSource>>20)
	}
	return sourceResponse{string(text)}, err
}

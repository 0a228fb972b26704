package recorder

import (
	"errors"
	"fmt"

	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/library/debuginfo"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/symtab"
)

// symbolicate names the frames of each library that has any, and closes the files.
// A library that fails costs only its own names.
func (bs *binaries) symbolicate(p *profile.Profile) {
	for lib, info := range p.Libraries() {
		if b := bs.byHandle[lib]; b != nil {
			if err := p.Symbolicate(lib, onDemand{b, info}); err != nil {
				bs.options.Warn(fmt.Sprintf("no names for %s: %v", info.Name, errors.Unwrap(err)))
			}
		}
	}
	for _, file := range bs.files {
		file.Close()
	}
}

// onDemand reads a binary's symbols only if it is asked about an address.
type onDemand struct {
	*binary
	info library.LibraryInfo
}

func (o onDemand) Resolve(rel []uint32) ([]symtab.Resolution, error) {
	if o.file == nil {
		return nil, o.err
	}
	if !o.unchanged() {
		return nil, errReplaced
	}
	r, err := debuginfo.Open(o.info, debuginfo.Options{File: o.file})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.Resolve(rel)
}

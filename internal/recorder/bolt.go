package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/fxprof/fxprof/internal/object/boltbat"
	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/library/debuginfo"
)

// A boltOriginal is the binary whose addresses stand in for those of the one that
// llvm-bolt made from it.
type boltOriginal struct {
	info     library.LibraryInfo
	module   *module // once it is in use
	resolver *debuginfo.Resolver
	mismatch error // why the last candidate was not made from it
}

func openBOLTOriginal(path string) (*boltOriginal, error) {
	o := new(boltOriginal)
	path, err := filepath.Abs(path)
	if err == nil {
		o.info, err = library.FromFile(path)
	}
	if err == nil {
		o.resolver, err = debuginfo.Open(o.info, debuginfo.Options{})
	}
	if err != nil {
		return nil, fmt.Errorf("--bolt-original: %w", err)
	}
	return o, nil
}

// mapToOriginal returns nil unless f was made from the original.
func (b *Builder) mapToOriginal(f *elffile.File, bin *binary) func(uint32) (uint32, bool) {
	if b.bolt == nil || !f.Has(boltbat.Section) {
		return nil
	}
	optimized, err := debuginfo.Open(bin.info, debuginfo.Options{File: bin.file})
	if err != nil {
		b.bolt.mismatch = err
		return nil
	}
	defer optimized.Close()
	translate, err := optimized.MapToOriginal(b.bolt.resolver)
	if b.bolt.mismatch = err; err == nil && b.bolt.module == nil {
		b.bolt.module = &module{info: withoutAddresses(b.bolt.info), category: userCategory}
	}
	return translate
}

func (b *Builder) closeBOLT() {
	if b.bolt == nil {
		return
	}
	b.bolt.resolver.Close()
	if b.bolt.module == nil {
		why := cmp.Or(b.bolt.mismatch, errors.New("nothing that ran was optimised with llvm-bolt -enable-bat"))
		b.options.Warn(Warning{Kind: UnusedBOLTOriginal, Text: fmt.Sprintf("--bolt-original was not used: %v", why)})
	}
}

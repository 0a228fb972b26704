package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/viewer"
)

// sourceFlags say where source files are, and whether their text goes into the profile.
type sourceFlags struct {
	dirs  []string
	embed bool
	// recorded says that we have just made the profile, so that it may name a file anywhere.
	recorded bool
}

func (s *sourceFlags) declareDirs(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.dirs, "source-dir", nil, "look for source files under `DIR` too; it can be repeated")
}

func (s *sourceFlags) declare(flags *pflag.FlagSet) {
	s.declareDirs(flags)
	flags.BoolVar(&s.embed, "embed-source", false, "put the text of the sampled source files into the profile")
}

func (s *sourceFlags) check() error {
	for _, dir := range s.dirs {
		if _, err := os.ReadDir(dir); err != nil {
			return fmt.Errorf("--source-dir: %w", err)
		}
	}
	return nil
}

func (s *sourceFlags) options() viewer.Options {
	o := viewer.Options{SourceDirs: s.dirs, Warn: warnOfView}
	if s.recorded {
		o.SourceDirs = append(slices.Clip(s.dirs), "/")
	}
	return o
}

// apply embeds the source if that was asked for.
func (s *sourceFlags) apply(p *profile.Profile) error {
	if !s.embed {
		return nil
	}
	return viewer.EmbedSource(p, s.options())
}

func warnOfView(err error) {
	if errors.Is(err, viewer.ErrNoSource) {
		sayf("%v: --source-dir says where it is", err)
	} else {
		sayf("%v", err)
	}
}

package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/fxprof/fxprof/internal/cli/filter"
)

// parseDuration takes a bare number for seconds, as sleep and samply do.
func parseDuration(text string) (time.Duration, bool) {
	d, err := time.ParseDuration(text)
	if err != nil && strings.Trim(text, "0123456789.") == "" {
		d, err = time.ParseDuration(text + "s")
	}
	return d, err == nil && d >= 0
}

// A moment is a flag for a duration that may be 0.
type moment time.Duration

func (m *moment) Set(text string) error {
	d, ok := parseDuration(text)
	*m = moment(d)
	if !ok {
		return errors.New("not a duration such as 500ms, 10s or 2m")
	}
	return nil
}

func (m *moment) String() string {
	if *m == 0 {
		return ""
	}
	return time.Duration(*m).String()
}

func (*moment) Type() string { return "duration" }

// A length is a flag for a duration that may not.
type length struct{ *moment }

func lengthOf(d *time.Duration) length { return length{(*moment)(d)} }

func (l length) Set(text string) error {
	if l.moment.Set(text) != nil || *l.moment == 0 {
		return errors.New("not a positive duration such as 500ms, 10s or 2m")
	}
	return nil
}

// sections is a flag such as 2, 2-4 or last.
type sections filter.Sections

func (s *sections) Set(text string) error {
	number := func(text string) int {
		if strings.EqualFold(text, "last") {
			return filter.LastSection
		}
		n, _ := strconv.Atoi(text)
		return n
	}
	first, last, isRange := strings.Cut(text, "-")
	s.First, s.Last = number(first), number(first)
	if isRange {
		s.Last = number(last)
	}
	if s.First < 1 || s.Last < s.First {
		return errors.New(`not a number from 1, "last", or a range such as 2-4`)
	}
	return nil
}

func (*sections) String() string { return "" }
func (*sections) Type() string   { return "sections" }

// labels is a flag for KEY=VALUE that can be repeated. With a key of its own, it takes only the value.
type labels struct {
	all *[]filter.Label
	key string
}

func (l labels) Set(text string) error {
	if l.key != "" {
		text = l.key + "=" + text
	}
	key, value, ok := strings.Cut(text, "=")
	if !ok || key == "" {
		return errors.New("not KEY=VALUE")
	}
	*l.all = append(*l.all, filter.Label{Key: key, Value: value})
	return nil
}

func (labels) String() string { return "" }
func (labels) Type() string   { return "label" }

// declareKeepTracks is for each command that gives a profile to the viewer.
func declareKeepTracks(flags *pflag.FlagSet, keep *bool) {
	flags.BoolVar(keep, "keep-tracks", false, "give every process its own tracks in the viewer; otherwise short runs of a command share some")
}

// symbolFlags say where to look for names.
type symbolFlags struct {
	dirs       []string
	debuginfod bool
	verbose    bool
}

func (s *symbolFlags) declare(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.dirs, "symbol-dir", nil, "look for binaries and debug files in `DIR` too; it can be repeated")
	flags.BoolVar(&s.debuginfod, "debuginfod", false, "fetch debug files by build id from the servers in DEBUGINFOD_URLS")
	flags.BoolVarP(&s.verbose, "verbose", "v", false, "list the files that were tried for symbols")
}

func (s *symbolFlags) check() error {
	if s.debuginfod && strings.TrimSpace(os.Getenv("DEBUGINFOD_URLS")) == "" {
		return usagef("--debuginfod needs the address of a server in DEBUGINFOD_URLS")
	}
	for _, dir := range s.dirs {
		if _, err := os.ReadDir(dir); err != nil {
			return fmt.Errorf("--symbol-dir: %w", err)
		}
	}
	return nil
}

// explain is nil unless the user wants to hear.
func (s *symbolFlags) explain() func(string) {
	if s.verbose {
		return say
	}
	return nil
}

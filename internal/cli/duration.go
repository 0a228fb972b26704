package cli

import (
	"errors"
	"time"
)

// seconds is a flag for a positive duration. A bare number counts seconds, as it
// does for sleep and samply.
type seconds time.Duration

func (s *seconds) Set(text string) error {
	d, err := time.ParseDuration(text)
	if n := len(text); err != nil && n > 0 && '0' <= text[n-1] && text[n-1] <= '9' {
		d, err = time.ParseDuration(text + "s")
	}
	if err != nil || d <= 0 {
		return errors.New("not a positive duration such as 500ms, 10s or 2m")
	}
	*s = seconds(d)
	return nil
}

func (s *seconds) String() string {
	if *s == 0 {
		return ""
	}
	return time.Duration(*s).String()
}

func (*seconds) Type() string { return "duration" }

package record_test

import (
	"errors"
	"os/exec"
	"runtime"
	"testing"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile/record"
)

func TestZeroValuesDoNothing(t *testing.T) {
	for _, r := range []*record.Recording{nil, {}} {
		r.Pause()
		r.Discard()
		<-r.Done()
		testenv.Equal(t, "the section", r.Resume(), 0)
		for _, s := range []*record.Snapshot{r.Snapshot(), r.Rotate(), nil, {}} {
			profiletest.JSON(t, s.Profile())
			testenv.Equal(t, "stats", s.Stats(), record.Stats{})
		}
		p, err := r.Stop()
		testenv.ErrorHas(t, err, "not started")
		profiletest.JSON(t, p)
	}
}

func TestOnlyOtherSystemsAreUnsupported(t *testing.T) {
	_, err := record.Start(exec.Command("no-such-program"), record.Options{})
	supported := runtime.GOOS == "linux" && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64")
	testenv.Equal(t, "unsupported", errors.Is(err, errors.ErrUnsupported), !supported)
}

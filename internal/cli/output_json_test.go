package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/bench/workload"
	"github.com/fxprof/fxprof/internal/test/testenv"
)

func TestTheSizeWarningGoesByTheJSON(t *testing.T) {
	p := workload.NewTarget()
	for s := range workload.NewPool().Samples(5000) {
		p.AddFrames(s)
	}
	want, err := p.WriteTo(io.Discard)
	testenv.Must(t, err)
	end := &gzipEnd{Writer: io.Discard}
	testenv.Must(t, p.WriteGzip(end))
	testenv.Equal(t, "size", end.size(), want)
	if small, large := sizeWarning(400<<20), sizeWarning(450<<20); small != "" || !strings.Contains(large, "450 MiB") || !strings.Contains(large, "--from") {
		t.Errorf("the warnings are %q and %q", small, large)
	}
}

package cli

import (
	"fmt"

	"github.com/fxprof/fxprof/internal/fileio/download"
	"github.com/fxprof/fxprof/profile/convert"
)

func warnOfConversion(warning error) { say(withConversionAdvice(warning).Error()) }

// withConversionAdvice adds the flags that help to an error or a warning of package convert.
func withConversionAdvice(err error) error {
	switch e := err.(type) {
	case *convert.ViewerOnlyError:
		return fmt.Errorf("%w: open it on its own with 'sampler load', and download it from the viewer to get a file that every command takes", err)
	case convert.CountsWarning:
		return fmt.Errorf("%w: --counts 1 or --counts 2 says which", err)
	case download.TimeoutError:
		return fmt.Errorf("%w: --timeout allows more", err)
	case convert.SizeWarning:
		return fmt.Errorf("%w: cut it with 'sampler convert' and --from, --to, --process or --thread, or record with a lower --rate or with --last", err)
	case convert.SampleTypeWarning:
		return fmt.Errorf("%w: --sample-type chooses another, such as %s", err, e.Another)
	}
	return err
}

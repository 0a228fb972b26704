package cli

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

var convertCommand = command{
	name: "convert", arguments: "FILE... -o OUT [FLAGS]", summary: "convert a profile, or cut a part out of one",
	details: `Converts a profile, and names its addresses if the binaries are at hand. The name
of OUT picks the format: .json or .json.gz for the Firefox Profiler, .pb.gz for
pprof, or .folded.

` + inputDetails,
	example: "sampler convert trace.out -o stall.json.gz --from 3s --to 5s",
	setUp:   setUpConvert,
}

func setUpConvert(flags *pflag.FlagSet) func([]string) error {
	output := flags.StringP("output", "o", "", `write to the file `+"`OUT`"+`; "-" is standard output, and needs --format`)
	formatName := flags.String("format", "", "write this `FORMAT` whatever the name: json, json.gz, pprof or folded")
	var in inputFlags
	in.declare(flags)
	return func(args []string) error {
		if err := in.checkAll("convert", args); err != nil {
			return err
		}
		format, err := chooseFormat(*output, *formatName)
		if err == nil {
			err = checkWritable(*output)
		}
		if err != nil {
			return err
		}
		in.timeline = strings.HasPrefix(format.name, "js")
		p, err := in.load(args...)
		if err != nil {
			return err
		}
		if *output != "-" {
			defer showProgress(func() string { return "writing " + *output })()
		}
		return save(*output, func(w io.Writer) error { return format.write(w, p) })
	}
}

func chooseFormat(output, name string) (outputFormat, error) {
	format, known := formatOfPath(output)
	if name != "" {
		format, known = formatNamed(name)
	}
	switch {
	case output == "":
		return format, usagef("convert needs -o OUT")
	case !known && name != "":
		return format, usagef("--format %q is not json, json.gz, pprof or folded", name)
	case !known && output == "-":
		return format, usagef("standard output needs --format: json, json.gz, pprof or folded")
	case !known:
		return format, usagef("the name %q does not end in .json, .json.gz, .pb.gz or .folded: rename it, or give --format", output)
	case output == "-" && format.binary && isTerminal(os.Stdout):
		return format, usagef("%s is not for a terminal: redirect it, or give -o a file", format.name)
	}
	return format, nil
}

// Package convert reads a profile in any format that we know, and writes one in a
// format of your choice.
//
//	p, err := convert.Read(file, convert.Options{})
//	if err != nil {
//		return err
//	}
//	return convert.Write(out, p, convert.WriteOptions{Format: convert.Pprof})
//
// [Read] tells the formats apart by their content, also under gzip or zstd. The
// constants of [Format] list them, and docs/convert.md has their details and limits.
//
// The package prints nothing. What a reader of the profile should know about its
// conversion is kept in the profile as notes, and other warnings go to a function
// in the options.
package convert

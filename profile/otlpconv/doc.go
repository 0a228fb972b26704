// Package otlpconv reads, writes and sends OpenTelemetry profiles.
//
//	p, err := otlpconv.Read(file, otlpconv.Options{})
//	if err != nil {
//		return err
//	}
//	return p.WriteFile("fleet.json.gz")
//
// A resource is a process, timestamps are the timeline, and attributes are labels.
// [Write] does the reverse, and a [Sender] delivers profiles to a collector over OTLP/HTTP.
//
// The signal is not stable yet. This package speaks "v1development" as it is in
// OTLP 1.10 and 1.11, and no other package of this module links its messages.
package otlpconv

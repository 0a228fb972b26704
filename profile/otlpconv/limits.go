package otlpconv

// The limits on input, which docs/opentelemetry.md lists.
const (
	maxInput        = 1 << 30   // bytes, decompressed
	maxMessage      = 256 << 20 // bytes, decompressed
	maxEntries      = 1 << 23   // in one message: samples, locations, strings and so on
	maxNumbers      = 1 << 26   // in one message: values, timestamps and indexes
	maxJSONValues   = 1 << 24   // in one message
	maxNesting      = 64        // of the messages in one message
	maxKeyLength    = 1 << 10
	maxObservations = 1 << 26
	maxLabelBytes   = 1 << 31 // in one message, counting each use
	maxLabelsOfOne  = 1 << 12 // sample, resource, mapping or location
	maxTracks       = 1 << 20
)

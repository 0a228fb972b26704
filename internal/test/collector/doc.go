// Package collector tests package otlpconv against the OpenTelemetry Collector's own receiver
// and types. It is a module of its own, so that users of fxprof do not depend on those.
package collector

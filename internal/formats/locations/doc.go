// Package locations converts between a profile's stacks and the tables of mappings,
// locations and functions that pprof and OpenTelemetry have in common. It holds
// those tables in google/pprof's types.
//
// A location is an address with the function there and every call that is inlined at it.
package locations

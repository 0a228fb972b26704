module github.com/fxprof/fxprof/internal/bench

go 1.26.0

require (
	github.com/google/pprof v0.0.0-20261118010117-084b33a85f63
	github.com/fxprof/fxprof v0.0.0
)

require (
	github.com/goccy/go-json v0.12.0 // indirect
	github.com/ianlancetaylor/demangle v0.0.0-20260724033716-83e58baca724 // indirect
	github.com/klauspost/compress v1.20.5 // indirect
)

replace github.com/fxprof/fxprof => ../..

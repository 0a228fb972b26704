package guest

import (
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

const modulePath = "github.com/fxprof/fxprof"

// Sampler builds the sampler for the guest, and returns its path.
func Sampler(t testing.TB) string {
	t.Helper()
	return BuildGo(t, "sampler", "-ldflags=-s -w", modulePath+"/examples/sampler")
}

// BuildGo builds a Go program for the guest, and returns its path.
func BuildGo(t testing.TB, name string, args ...string) string {
	t.Helper()
	return testenv.BuildGo(t, name, []string{"GOOS=linux", "GOARCH=arm64"}, args...)
}

// Compile builds a C program for the guest, and returns its path.
func Compile(t testing.TB, name string, args ...string) string {
	t.Helper()
	return testenv.Compile(t, "aarch64-linux-gnu-gcc", name, args...)
}

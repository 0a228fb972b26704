package safefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

func writing(text string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		io.WriteString(w, text)
		return err
	}
}

func TestReplaceIsWholeOrNothing(t *testing.T) {
	testenv.Linux(t) // for the link and the permissions
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	testenv.Must(t, os.Symlink("target", link))
	state := func() []any {
		entries, _ := os.ReadDir(dir)
		text, _ := os.ReadFile(target)
		info, err := os.Stat(target)
		testenv.Must(t, err)
		return []any{len(entries), string(text), info.Mode()}
	}
	testenv.Must(t, Replace(link, writing("first", nil)))
	testenv.Must(t, os.Chmod(target, 0o600))

	testenv.ErrorHas(t, Replace(link, writing("half", errors.New("disk full"))), "write "+link+": disk full")
	testenv.Must(t, CheckWritable(link))
	testenv.Equal(t, "after a failure", state(), []any{2, "first", os.FileMode(0o600)})
	testenv.Must(t, Replace(link, writing("second", nil)))
	testenv.Equal(t, "after a success", state(), []any{2, "second", os.FileMode(0o600)})

	testenv.ErrorHas(t, CheckWritable(dir), dir, "is a directory")
	testenv.ErrorHas(t, CheckWritable(filepath.Join(dir, "no", "file")), "no/file: no such file")
	testenv.ErrorHas(t, CheckWritable(""), "empty")
}

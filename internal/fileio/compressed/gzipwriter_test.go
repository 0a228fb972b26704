package compressed

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

func TestGzipIsOneStreamOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var text []byte
	for i := 0; len(text) < 7*chunkBytes; i++ {
		text = strconv.AppendInt(append(text, ','), int64(i*i%1000), 10)
	}
	for _, size := range []int{0, 1, chunkBytes - 1, chunkBytes, chunkBytes + 1, len(text)} {
		var files [2]bytes.Buffer
		for i, cores := range []int{1, 4} {
			runtime.GOMAXPROCS(cores)
			w := NewGzipWriter(&files[i])
			for part := range slices.Chunk(text[:size], 300_000*cores) {
				_, err := w.Write(part)
				testenv.Must(t, err)
			}
			testenv.Must(t, errors.Join(w.Close(), w.Close()))
		}
		testenv.Equal(t, "whether the files are the same", bytes.Equal(files[0].Bytes(), files[1].Bytes()), true)
		r, err := gzip.NewReader(&files[0])
		testenv.Must(t, err)
		r.Multistream(false)
		got, err := io.ReadAll(r)
		testenv.Must(t, err)
		if !bytes.Equal(got, text[:size]) || files[0].Len() > 0 {
			t.Errorf("%d bytes come back as %d, with %d left over", size, len(got), files[0].Len())
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestGzipReportsAFullDisk(t *testing.T) {
	w := NewGzipWriter(fullDisk{})
	_, err := w.Write(make([]byte, (maxWorkers+1)*chunkBytes))
	testenv.ErrorHas(t, err, "no space left")
	testenv.ErrorHas(t, w.Close(), "no space left")
	testenv.ErrorHas(t, NewGzipWriter(fullDisk{}).Close(), "no space left")
}

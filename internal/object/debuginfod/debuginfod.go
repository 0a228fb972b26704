// Package debuginfod fetches binaries and debug files by build id from debuginfod
// servers. It follows the environment variables of elfutils, and shares its cache.
package debuginfod

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
)

// A Kind is one of the files that a server has for a build id.
type Kind string

// The kinds of file, as the protocol names them.
const (
	Executable Kind = "executable"
	DebugFile  Kind = "debuginfo"
)

// Fetch returns the path of a file in the cache, and downloads it first if it is not
// there. Only a file that check accepts is kept. Each server that is asked is
// reported to tried, with the reason if it did not give the file.
func (c *Client) Fetch(buildID string, kind Kind, check func(io.ReaderAt) error, tried func(url string, err error)) (path string, ok bool) {
	if id, err := hex.DecodeString(buildID); err != nil || len(id) == 0 {
		return "", false // the id becomes part of a path
	}
	path = filepath.Join(c.Cache, buildID, string(kind))
	if checkFile(path, check) == nil {
		return path, true
	}
	for _, server := range c.Servers {
		address := server.JoinPath("buildid", buildID, string(kind))
		err := c.download(server, address, path, check)
		if err != nil {
			err = fmt.Errorf("%s: %w", address.Redacted(), err)
		}
		tried(address.Redacted(), err)
		if err == nil {
			return path, true
		}
	}
	return "", false
}

func checkFile(path string, check func(io.ReaderAt) error) error {
	f, err := safefile.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return check(f)
}

func (c *Client) download(server, address *url.URL, path string, check func(io.ReaderAt) error) error {
	if silence, ok := silentServers.Load(server.String()); ok && time.Since(silence.(time.Time)) < retryAfter {
		return errors.New("not asked, as the server has just failed to answer in time")
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), c.MaxTime, fmt.Errorf("the download took more than %v, the limit that DEBUGINFOD_MAXTIME sets", c.MaxTime))
	defer cancel()
	response, err := c.request(ctx, server, address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return fs.ErrNotExist
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("the server answered with the status %d", response.StatusCode)
	case response.ContentLength > c.MaxSize:
		return c.errTooLarge()
	}
	return c.store(response.Body, path, check)
}

// request waits for the headers of an answer. A server that does not send them in
// time is left alone for a while, or each library of a profile would wait for it.
func (c *Client) request(ctx context.Context, server, address *url.URL) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	silence := time.AfterFunc(c.Timeout, func() {
		cancel(fmt.Errorf("there was no answer within %v, the limit that DEBUGINFOD_TIMEOUT sets", c.Timeout))
	})
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil && ctx.Err() != nil {
		silentServers.Store(server.String(), time.Now())
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // the caller names the address
	}
	return response, err
}

func (c *Client) errTooLarge() error {
	return fmt.Errorf("the file has more than %d bytes, the limit that DEBUGINFOD_MAXSIZE sets", c.MaxSize)
}

// store puts a file into the cache whole and checked, or not at all.
func (c *Client) store(body io.Reader, path string, check func(io.ReaderAt) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	defer temporary.Close()
	size, err := io.Copy(temporary, io.LimitReader(body, c.MaxSize+1))
	if err != nil {
		return err
	}
	if size > c.MaxSize {
		return c.errTooLarge()
	}
	if err := check(temporary); err != nil {
		return err
	}
	if err := temporary.Close(); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}

// View opens a profile of any format in the Firefox Profiler: pprof, a Go trace, perf.data and more.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/convert"
	"github.com/fxprof/fxprof/profile/viewer"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: view FILE")
	}
	server, err := serve(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	fmt.Println(server.URL())
	<-ctx.Done()
}

func serve(path string) (*viewer.Server, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	warn := func(err error) { log.Print(err) }
	options := viewer.Options{Open: true, Warn: warn}

	p, err := convert.Read(bytes.NewReader(content), convert.Options{Name: filepath.Base(path), Warn: warn})
	switch {
	case errors.Is(err, profile.ErrViewerOnly): // such as a Chrome trace
		return viewer.ServeFile(content, nil, options)
	case p == nil:
		return nil, err
	case err != nil: // the file breaks off, and p is what came before that
		warn(err)
	}
	return viewer.Serve(p, options)
}

package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/fxprof/fxprof/internal/fileio/escape"
)

// Our own messages go to standard error, as standard output may be a recorded
// command's, or a result.
var messages struct {
	sync.Mutex
	status int // the width of a line of progress that is showing
}

func say(text string) { printLine("sampler: " + escape.Printable(text)) }

func sayf(format string, args ...any) { say(fmt.Sprintf(format, args...)) }

func printLine(line string) { write(line+"\n", 0) }

// write replaces any line of progress.
func write(text string, statusWidth int) {
	messages.Lock()
	defer messages.Unlock()
	if messages.status > 0 {
		text = "\r" + strings.Repeat(" ", messages.status) + "\r" + text
	}
	messages.status = statusWidth
	os.Stderr.WriteString(text)
}

// isTerminal reports whether a person is likely to be looking at a file.
func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// showProgress keeps a line up to date on a terminal, if the work takes a while, until stop is called.
func showProgress(status func() string) (stop func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	done := make(chan struct{})
	var shower sync.WaitGroup
	shower.Go(func() {
		const patience, refresh, widest = 500 * time.Millisecond, 200 * time.Millisecond, 68
		for wait := patience; ; wait = refresh {
			select {
			case <-done:
				write("", 0)
				return
			case <-time.After(wait):
				text := []rune(escape.Printable(status()))
				line := "sampler: " + string(text[max(len(text)-widest, 0):])
				write(line, utf8.RuneCountInString(line))
			}
		}
	})
	return func() {
		close(done)
		shower.Wait()
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

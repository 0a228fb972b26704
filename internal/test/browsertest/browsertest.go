// Package browsertest drives a real Chromium over its debugging pipe, so that tests
// need no module for it. The browser can resolve no name, and so reaches no other machine.
package browsertest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/fxprof/fxprof/internal/test/testenv"
)

// A Browser has one page.
type Browser struct {
	t        testing.TB
	commands *os.File
	answers  *os.File
	reader   *bufio.Reader
	session  string
	calls    int
	loads    int

	// Errors has what the console showed as errors, and Requests the URLs that were fetched.
	Errors, Requests []string
}

// Params are those of a call of the DevTools protocol.
type Params = map[string]any

// Start starts a browser with a window of that size.
func Start(t testing.TB, width, height int) *Browser {
	t.Helper()
	testenv.Linux(t)
	chromium := testenv.Tool(t, "chromium")
	dir, err := os.MkdirTemp("", "chromium") // t.TempDir is too long for the socket in it
	testenv.Must(t, err)
	cmd := exec.Command(chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--remote-debugging-pipe", "--user-data-dir="+dir, "about:blank")
	theirCommands, commands, err := os.Pipe()
	testenv.Must(t, err)
	answers, theirAnswers, err := os.Pipe()
	testenv.Must(t, err)
	cmd.ExtraFiles, cmd.Env = []*os.File{theirCommands, theirAnswers}, append(os.Environ(), "HOME="+dir)
	testenv.Must(t, cmd.Start())
	theirCommands.Close()
	theirAnswers.Close()
	t.Cleanup(func() {
		commands.Close() // which asks it to end
		defer time.AfterFunc(10*time.Second, func() { cmd.Process.Kill() }).Stop()
		cmd.Wait()
		answers.Close()
		os.RemoveAll(dir)
	})

	b := &Browser{t: t, commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	var opened struct{ TargetID, SessionID string }
	b.Call(&opened, "Target.createTarget", Params{"url": "about:blank"})
	b.Call(&opened, "Target.attachToTarget", Params{"targetId": opened.TargetID, "flatten": true})
	b.session = opened.SessionID
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		b.Call(nil, domain+".enable", nil)
	}
	b.Call(nil, "Emulation.setDeviceMetricsOverride", Params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
	return b
}

// Call makes one call, and decodes its result unless into is nil.
func (b *Browser) Call(into any, method string, params Params) {
	b.t.Helper()
	b.calls++
	request, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  Params `json:"params,omitempty"`
	}{b.calls, b.session, method, params})
	testenv.Must(b.t, err)
	_, err = b.commands.Write(append(request, 0))
	testenv.Must(b.t, err)
	testenv.Must(b.t, b.answers.SetReadDeadline(time.Now().Add(2*time.Minute)))
	for {
		text, err := b.reader.ReadBytes(0)
		testenv.Must(b.t, err)
		var message struct {
			ID            int
			Method        string
			Result, Error json.RawMessage
			Params        struct {
				Type    string
				Entry   struct{ Level string }
				Request struct{ URL string }
			}
		}
		testenv.Must(b.t, json.Unmarshal(text[:len(text)-1], &message))
		switch p := message.Params; {
		case message.Error != nil:
			b.t.Fatalf("%s: %s", method, message.Error)
		case message.ID == b.calls && into != nil:
			testenv.Must(b.t, json.Unmarshal(message.Result, into))
			return
		case message.ID == b.calls:
			return
		case message.Method == "Runtime.exceptionThrown", p.Type == "error", p.Entry.Level == "error":
			b.Errors = append(b.Errors, string(text))
		case message.Method == "Page.loadEventFired":
			b.loads++
		case message.Method == "Network.requestWillBeSent":
			b.Requests = append(b.Requests, p.Request.URL)
		}
	}
}

// Eval returns the value of a JavaScript expression as text. It waits for a promise.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.Call(&answer, "Runtime.evaluate", Params{"expression": "(async () => String(await (" + expression + ")))()", "awaitPromise": true})
	if answer.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return answer.Result.Value
}

// Open goes to a URL and waits until it has loaded.
func (b *Browser) Open(url string) {
	b.t.Helper()
	b.Call(nil, "Page.navigate", Params{"url": url})
	b.Eval(`new Promise((done) => document.readyState === 'complete' ? done() : addEventListener('load', done))`)
	b.Settle()
}

// Reload loads the page again, with its address and its history.
func (b *Browser) Reload() {
	b.t.Helper()
	b.Call(nil, "Page.enable", nil)
	loads := b.loads
	b.Call(nil, "Page.reload", nil)
	for b.loads == loads {
		b.Call(nil, "Page.enable", nil) // any call lets the events in
	}
	b.Settle()
}

// Settle waits until the page has been drawn.
func (b *Browser) Settle() {
	b.t.Helper()
	b.Eval(`new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))`)
}

// Click clicks with the mouse on the element that an expression gives.
func (b *Browser) Click(element string) {
	b.t.Helper()
	var x, y float64
	_, err := fmt.Sscan(b.Eval(`((e) => {
		e.scrollIntoView({ block: 'nearest' });
		const [r] = e.getClientRects(); // the first line, if it has several
		return (r.left + Math.min(r.width / 2, 20)) + ' ' + (r.top + r.height / 2);
	})(`+element+`)`), &x, &y)
	testenv.Must(b.t, err)
	for _, event := range []string{"mouseMoved", "mousePressed", "mouseReleased"} {
		b.Call(nil, "Input.dispatchMouseEvent", Params{"type": event, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

// Type types into the element that has the focus.
func (b *Browser) Type(text string) { b.Call(nil, "Input.insertText", Params{"text": text}) }

// Press presses a key that has a name, such as "Tab".
func (b *Browser) Press(key string) {
	b.t.Helper()
	code := map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}[key]
	for _, event := range []string{"rawKeyDown", "keyUp"} {
		b.Call(nil, "Input.dispatchKeyEvent", Params{"type": event, "key": key, "code": key, "windowsVirtualKeyCode": code})
	}
}

// PreferDark sets the colour scheme that the page is asked for.
func (b *Browser) PreferDark(dark bool) {
	scheme := map[bool]string{false: "light", true: "dark"}[dark]
	b.Call(nil, "Emulation.setEmulatedMedia", Params{"features": []Params{{"name": "prefers-color-scheme", "value": scheme}}})
}

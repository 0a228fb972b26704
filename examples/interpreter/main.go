// Command interpreter profiles a toy virtual machine from the inside, into
// interpreter.json.gz. The viewer shows the script's functions and lines, and
// its text, which the file carries.
package main

import (
	"log"
	"time"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/profile"
)

const file, script = "game.toy", `main:
  call update
  call draw
  return
update:
  work 3000
  call draw
  return
draw:
  work 500
  return`

// The machine's clock is its steps, so that every run gives the same profile.
const stepTime, stepsPerSample = 100 * time.Microsecond, 10

func main() {
	p := profile.New(profile.Options{Product: "interpreter", Interval: stepsPerSample * stepTime})
	p.SetSource(file, script)
	proc := p.AddProcess("toy", 1, 0)
	th := proc.AddThread("vm", 1, 0)
	scripts := p.InternCategory("Script", profile.Yellow)
	root := frame.Label(p.InternString("interpreter"))

	m := newVM(script)
	// InternFrame hashes its strings, so each line's frame is made once.
	byLine := map[int]frame.Frame{}
	var frames []frame.Frame
	steps := 0
	m.onStep = func() {
		steps++
		if steps%stepsPerSample != 0 {
			return
		}
		frames = append(frames[:0], root)
		for _, c := range m.calls {
			if _, ok := byLine[c.line]; !ok {
				byLine[c.line] = p.InternFrame(profile.FrameInfo{
					Function: c.function, File: file, Line: c.line, StartLine: m.starts[c.function], Category: scripts, JS: true,
				})
			}
			frames = append(frames, byLine[c.line])
		}
		th.AddSample(time.Duration(steps)*stepTime, proc.InternStack(frames), 0)
	}
	m.run("main")

	if err := p.WriteFile("interpreter.json.gz"); err != nil {
		log.Fatal(err)
	}
}

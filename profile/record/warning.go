package record

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/fxprof/fxprof/internal/recorder"
)

// A Warning says why a profile is partial or doubtful.
type Warning struct {
	Kind WarningKind
	// Subject is the name of the process or the library that it is about, if any.
	Subject string
	// Text is for people, and may change between releases.
	Text string
}

// Error returns the Text.
func (w Warning) Error() string { return w.Text }

// A WarningKind lets a program tell Warnings apart. Later releases may add kinds.
type WarningKind uint8

// The kinds of [Warning].
const (
	// NoKernelStacks says that only user code is sampled, for want of a permission.
	NoKernelStacks WarningKind = iota + 1
	// NoWaitStacks says that threads which were already waiting have no stacks.
	NoWaitStacks
	// NoWakers says that with [Options.Wall], a wait does not say which thread ended it.
	NoWakers
	// MissingNames says that a library lacks its function names, or some of them.
	MissingNames
	// DoubtfulNames says that a library's file may not be the one that ran.
	DoubtfulNames
	// NoKernelNames says that the kernel's symbols are hidden from us.
	NoKernelNames
	// UnnamedJIT says that a runtime did not list the code that it compiled. The
	// Text has the runtime's own option for that, if it is one that we know.
	UnnamedJIT
	// SmallStackCopy says that stacks are cut short, and that a larger [Options.StackSize] mends that.
	SmallStackCopy
	// ChildrenLeftOut says that a process has children which only [Options.Children] would record.
	ChildrenLeftOut
	// NotFollowed says that the kernel does not let us record some process.
	NotFollowed
	// LeftRunning says that the targets have ended, but a process that they started has not.
	LeftRunning
	// Throttled says that the kernel took fewer samples than [Options.Interval] asks for.
	Throttled
	// NoSamples says that the whole recording is empty.
	NoSamples
	// UnusedBOLTOriginal says that nothing that ran was made from [Options.BOLTOriginal].
	UnusedBOLTOriginal
)

// A reporter calls the user's functions one at a time.
type reporter struct {
	mu        sync.Mutex
	onWarning func(Warning)
	onExplain func(string)
	told      map[Warning]bool
}

// maxWarnings bounds what a reporter remembers in a recording that runs for weeks.
const maxWarnings = 1000

// tell drops a Warning that has been told, as each Snapshot would repeat those about names.
func (r *reporter) tell(w Warning) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.onWarning == nil || r.told[w] {
		return
	}
	if r.told == nil || len(r.told) >= maxWarnings {
		r.told = map[Warning]bool{}
	}
	r.told[w] = true
	r.onWarning(w)
}

func (r *reporter) warnf(kind WarningKind, subject, format string, args ...any) {
	r.tell(Warning{kind, subject, fmt.Sprintf(format, args...)})
}

var kindsOfRecorder = map[recorder.WarningKind]WarningKind{
	recorder.DoubtfulNames: DoubtfulNames, recorder.NoKernelNames: NoKernelNames, recorder.UnnamedJIT: UnnamedJIT,
	recorder.SmallCopy: SmallStackCopy, recorder.UnusedBOLTOriginal: UnusedBOLTOriginal,
}

func (r *reporter) passOn(w recorder.Warning) {
	r.tell(Warning{cmp.Or(kindsOfRecorder[w.Kind], MissingNames), w.Subject, w.Text})
}

// explainer is nil if nobody listens.
func (r *reporter) explainer() func(string) {
	if r.onExplain == nil {
		return nil
	}
	return func(line string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.onExplain(line)
	}
}

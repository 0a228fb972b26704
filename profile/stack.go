package profile

import (
	"iter"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/handle"
)

// A Stack is a call stack that a profile has interned. It is comparable, and
// works on every thread of that profile. The zero Stack is "no stack".
type Stack handle.Ref[handle.Stacks]

// firstContextMarker is perf's PERF_CONTEXT_MAX, 2^64-4095.
const firstContextMarker = 1<<64 - 4095

// InternStack returns the stack of the frames, which is the same for the same
// frames. Absolute addresses are resolved now, against the process's mappings
// and then the kernel's. It neither keeps nor changes the slice.
func (proc *Process) InternStack(rootFirst []frame.Frame) Stack {
	p := proc.profile
	path := p.scratchPath(len(rootFirst))
	cache := proc.currentCache()
	for i, f := range rootFirst {
		raw := handle.Frame(f)
		key, ok := cache.Translate(raw.Value())
		if !ok || !raw.IsPlainAbsolute() {
			key = proc.calleeKey("InternStack", path[:i], f)
		}
		path[i] = key
	}
	return p.stack(p.stacks.Intern(0, path))
}

// InternCallchain is [Process.InternStack] for what a frame-pointer walk or
// perf_event yields: an instruction pointer, then return addresses. Perf's
// context markers (2^64-4095 and above) make no frame, and the address after one
// is an instruction pointer.
func (proc *Process) InternCallchain(leafFirst []uint64) Stack {
	p := proc.profile
	path := p.scratchPath(len(leafFirst))
	cache := proc.currentCache()
	root := len(path)
	isCaller := false
	for rest := leafFirst; len(rest) > 0; rest = rest[1:] {
		if isCaller {
			// This does nearly all the work. It stops at a marker too, as the cache holds none.
			n := cache.TranslateCallers(path[:root], rest)
			if root, rest = root-n, rest[n:]; len(rest) == 0 {
				break
			}
		}
		address := rest[0]
		if address >= firstContextMarker {
			isCaller = false
			continue
		}
		if isCaller {
			address = max(address, 1) - 1
		}
		root--
		path[root], isCaller = proc.translate(address), true
	}
	return p.stack(p.stacks.Intern(0, path[root:]))
}

// ExtendStack returns the stack in which the leaf of s calls f. A tracer can
// call it on entering a function, and keep s for leaving it. If s is zero, f is
// the root.
func (proc *Process) ExtendStack(s Stack, f frame.Frame) Stack {
	const call = "ExtendStack"
	p := proc.profile
	node := p.stackNode(call, s)
	if node == 0 && s != (Stack{}) {
		node = p.stacks.Intern(0, []frameKey{p.invalidFrame()}) // f must not pass for a root
	}
	var callers []frameKey
	if node != 0 {
		callers = []frameKey{p.stacks.Key(node)}
	}
	return p.stack(p.stacks.Intern(node, []frameKey{proc.calleeKey(call, callers, f)}))
}

// SplitStack is the inverse of [Process.ExtendStack]. With [Profile.Stacks] it
// lets an exporter convert each stack and each frame once. Both results are zero
// for the zero Stack.
func (p *Profile) SplitStack(s Stack) (callers Stack, leaf frame.Frame) {
	node := p.stackNode("SplitStack", s)
	if node == 0 {
		return Stack{}, frame.Frame{}
	}
	return p.stack(p.stacks.Parent(node)), p.frameOf(p.stacks.Key(node))
}

// Stacks yields every stack and every prefix of one, callers before callees.
func (p *Profile) Stacks() iter.Seq[Stack] {
	return func(yield func(Stack) bool) {
		for node := 1; node < p.stacks.Len() && yield(p.stack(uint32(node))); node++ {
		}
	}
}

// calleeKey is keyOf for a frame that follows callers in a stack.
func (proc *Process) calleeKey(call string, callers []frameKey, f frame.Frame) frameKey {
	p := proc.profile
	key := p.keyOf(call, proc, f)
	depth := p.inlineDepth(key)
	if depth == 0 {
		return key
	}
	deepest := 0
	if len(callers) > 0 {
		deepest = p.inlineDepth(callers[len(callers)-1]) + 1
	}
	if depth > deepest {
		p.misuse(call, "function %q has InlineDepth %d, where the frames before it allow %d", p.describe(nil, key)[0].Function, depth, deepest)
		return p.atInlineDepth(call, key, deepest)
	}
	return key
}

func (p *Profile) inlineDepth(key frameKey) int {
	if s, offset := p.splitKey(key); s.kind() == siteSpace {
		return int(p.sites.Rows[offset].inlineDepth)
	}
	return 0
}

// atInlineDepth returns the key of a site at another depth.
func (p *Profile) atInlineDepth(call string, key frameKey, depth int) frameKey {
	s, offset := p.splitKey(key)
	info := p.describeSite(p.sites.Rows[offset])
	info.InlineDepth = depth
	return p.withCategory(p.internFrame(call, info), s.category())
}

func (p *Profile) scratchPath(n int) []frameKey {
	if n > len(p.path) {
		p.path = make([]frameKey, 2*n)
	}
	return p.path[:n]
}

func (p *Profile) stack(node uint32) Stack {
	if node == 0 {
		return Stack{}
	}
	return Stack(handle.Make[handle.Stacks](p.owner, node))
}

// stackNode returns the node of s, or 0 if s is zero or foreign.
func (p *Profile) stackNode(call string, s Stack) uint32 {
	ref := handle.Ref[handle.Stacks](s)
	if ref.Owner() == p.owner || ref.Owner() != 0 && p.owns(call, "stack", ref.Owner(), ref.Index()) {
		return ref.Index()
	}
	return 0
}

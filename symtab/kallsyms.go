package symtab

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fxprof/fxprof/internal/tables"
)

// ErrRestricted means that the kernel hid its addresses from this user.
var ErrRestricted = errors.New("every kernel symbol has address 0: reading them takes CAP_SYSLOG and kernel.kptr_restrict below 2, or kptr_restrict 0 and kernel.perf_event_paranoid below 2")

// A KernelModule is one run of kernel code.
type KernelModule struct {
	Name       string       // "[kernel.kallsyms]" for the kernel itself, else as in "ext4" or "bpf"
	Start, End uint64       // End is excluded
	Table      *SymbolTable // counts from Start
}

const (
	kernelName = "[kernel.kallsyms]"

	// kallsyms has no sizes, so a function is taken to end at the next symbol.
	// Where that one is further away than maxFunctionSize or in another module,
	// the function is given the rest of its page and one more.
	maxFunctionSize = 1 << 21
	pageSize        = 1 << 12

	maxModuleSpan = 1<<31 - 1
)

// A kallsym is one line of the file. It has no pointers: a kernel has over 100,000,
// and the garbage collector would take a third of the time.
type kallsym struct {
	address            uint64
	nameStart, nameEnd uint32 // in kallsyms.names
	module             uint32 // in kallsyms.modules
	kind               byte
	isFunction         bool // false for a symbol that only ends the function before it
}

type kallsyms struct {
	list    []kallsym
	names   strings.Builder
	modules tables.Set[string]
}

func (k *kallsyms) name(s kallsym) string { return k.names.String()[s.nameStart:s.nameEnd] }

// ParseKallsyms reads the format of /proc/kallsyms, in any order of lines, and
// returns the kernel followed by its modules. The ranges are disjoint and under
// 2 GiB, so a name repeats if its code is scattered, as BPF's is. Of several
// names for one address it keeps the most telling.
//
// It returns [ErrRestricted] if every address is 0. It refuses a line over
// 64 KiB and input over 256 MiB.
func ParseKallsyms(r io.Reader) ([]KernelModule, error) {
	k := new(kallsyms)
	k.modules.Append(kernelName)
	if err := scanLines(r, k.add); err != nil {
		return nil, fmt.Errorf("kallsyms: %w", err)
	}
	syms := k.list
	if len(syms) > 0 && !slices.ContainsFunc(syms, func(s kallsym) bool { return s.address != 0 }) {
		return nil, ErrRestricted
	}
	byAddress := func(a, b kallsym) int { return cmp.Compare(a.address, b.address) }
	if !slices.IsSortedFunc(syms, byAddress) {
		slices.SortStableFunc(syms, byAddress)
	}
	modules := k.groupModules(k.dropAliases())
	if len(modules) == 0 {
		return nil, errors.New("kallsyms: no function symbols")
	}
	var kernel, others []KernelModule
	for _, m := range modules {
		if m.Name == kernelName {
			kernel = append(kernel, m)
		} else {
			others = append(others, m)
		}
	}
	return append(kernel, others...), nil
}

func (k *kallsyms) add(number int, line string) error {
	digits, rest := cutField(line)
	kind, rest := cutField(rest)
	name, rest := cutField(rest)
	bracketed, _ := cutField(rest) // some kernels add the module's build id
	module := strings.Trim(bracketed, "[]")
	address, ok := parseAddress(digits)
	if !ok || len(kind) != 1 || name == "" || rest != "" && (rest[0] != '[' || module == "") {
		return fmt.Errorf("line %d is not \"address type name [module]\": %.80q", number, line)
	}
	s := kallsym{address: address, nameStart: uint32(k.names.Len()), nameEnd: uint32(k.names.Len() + len(name)), kind: kind[0]}
	s.isFunction = (s.kind|0x20 == 't' || s.kind|0x20 == 'w') && address != 0 && name != "_etext" && name != "_einittext"
	if module != "" {
		s.module, _ = k.modules.Intern(module)
	}
	k.names.Grow(len(name)) // which doubles, where a write would copy at every quarter
	k.names.WriteString(name)
	if len(k.list) == cap(k.list) {
		k.list = slices.Grow(k.list, max(len(k.list), 1024))
	}
	k.list = append(k.list, s)
	return nil
}

// parseAddress is quicker than strconv for the kernel's own 16 digits.
func parseAddress(digits string) (uint64, bool) {
	var bytes [8]byte
	if len(digits) == 2*len(bytes) {
		_, err := hex.Decode(bytes[:], []byte(digits))
		return binary.BigEndian.Uint64(bytes[:]), err == nil
	}
	address, err := strconv.ParseUint(digits, 16, 64)
	return address, err == nil
}

// aliasCost ranks the names of one address: the lowest is shown.
func (k *kallsyms) aliasCost(s kallsym) int {
	name := k.name(s)
	cost := len(name) - len(strings.TrimLeft(name, "_"))
	switch {
	case !s.isFunction:
		return math.MaxInt
	case name == "_text", name == "_stext", name == "_sinittext", name[0] == '$',
		strings.HasSuffix(name, "_text_start"), strings.HasSuffix(name, "_text_end"):
		cost += 1000 // marks a section
	case strings.HasPrefix(name, "__ia32_"), strings.HasPrefix(name, "__pfx_"), strings.HasPrefix(name, "__pi_"):
		cost += 500 // generated twin of the real name
	case s.kind != 'T':
		cost += 100
	}
	return cost
}

// dropAliases keeps one symbol for each address of a sorted list.
func (k *kallsyms) dropAliases() []kallsym {
	kept := k.list[:0]
	for _, s := range k.list {
		if n := len(kept); n == 0 || kept[n-1].address != s.address {
			kept = append(kept, s)
		} else if k.aliasCost(s) < k.aliasCost(kept[n-1]) {
			kept[n-1] = s
		}
	}
	return kept
}

// groupModules cuts symbols with distinct, sorted addresses into runs.
func (k *kallsyms) groupModules(syms []kallsym) []KernelModule {
	var modules []KernelModule
	functions := make([]Symbol, 0, len(syms)) // of the last module
	finish := func() {
		if len(modules) > 0 {
			modules[len(modules)-1].Table = New(functions)
			functions = functions[:0]
		}
	}
	for i, s := range syms {
		size := functionSize(s, syms[i+1:])
		if !s.isFunction || size == 0 {
			continue
		}
		end, module := s.address+size, k.modules.Rows[s.module]
		if n := len(modules); n == 0 || modules[n-1].Name != module || end-modules[n-1].Start > maxModuleSpan {
			finish()
			modules = append(modules, KernelModule{Name: module, Start: s.address})
		}
		m := &modules[len(modules)-1]
		m.End = end
		functions = append(functions, Symbol{uint32(s.address - m.Start), uint32(size), k.name(s)})
	}
	finish()
	return modules
}

func functionSize(s kallsym, later []kallsym) uint64 {
	room := math.MaxUint64 - s.address
	if len(later) > 0 {
		room = later[0].address - s.address
		if later[0].module == s.module && room <= maxFunctionSize {
			return room
		}
	}
	return min(room, 2*pageSize-s.address%pageSize)
}

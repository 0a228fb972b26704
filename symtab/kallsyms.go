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

// A kallsym is one line of the file.
type kallsym struct {
	address      uint64
	name, module string
	kind         byte
}

// ParseKallsyms reads the format of /proc/kallsyms, in any order of lines, and
// returns the kernel followed by its modules. The ranges are disjoint and under
// 2 GiB, so a name repeats if its code is scattered, as BPF's is. Of several
// names for one address it keeps the most telling.
//
// It returns [ErrRestricted] if every address is 0. It refuses a line over
// 64 KiB and input over 256 MiB.
func ParseKallsyms(r io.Reader) ([]KernelModule, error) {
	syms, err := scanKallsyms(r)
	if err != nil {
		return nil, fmt.Errorf("kallsyms: %w", err)
	}
	if len(syms) > 0 && !slices.ContainsFunc(syms, func(s kallsym) bool { return s.address != 0 }) {
		return nil, ErrRestricted
	}
	byAddress := func(a, b kallsym) int { return cmp.Compare(a.address, b.address) }
	if !slices.IsSortedFunc(syms, byAddress) {
		slices.SortStableFunc(syms, byAddress)
	}
	modules := groupModules(dropAliases(syms))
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

func scanKallsyms(r io.Reader) (syms []kallsym, err error) {
	err = textLimits.Scan(r, func(number int, line string) error {
		sym, ok := parseKallsym(line)
		if !ok {
			return fmt.Errorf("line %d is not \"address type name [module]\": %.80q", number, line)
		}
		if len(syms) == cap(syms) {
			syms = slices.Grow(syms, max(len(syms), 1024))
		}
		syms = append(syms, sym)
		return nil
	})
	return syms, err
}

func parseKallsym(line string) (kallsym, bool) {
	digits, line := cutField(line)
	kind, line := cutField(line)
	name, line := cutField(line)
	address, ok := parseAddress(digits)
	sym := kallsym{address: address, name: name, module: kernelName}
	if !ok || len(kind) != 1 {
		return sym, false
	}
	sym.kind = kind[0]
	if line == "" {
		return sym, name != ""
	}
	module, _ := cutField(line) // some kernels add the module's build id
	sym.module = strings.Trim(module, "[]")
	return sym, module[0] == '[' && sym.module != ""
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

// isFunction is false for symbols that only end the function before them.
func (s kallsym) isFunction() bool {
	switch {
	case s.address == 0, s.name == "_etext", s.name == "_einittext":
		return false
	}
	return s.kind|0x20 == 't' || s.kind|0x20 == 'w'
}

// aliasCost ranks the names of one address: the lowest is shown.
func (s kallsym) aliasCost() int {
	cost := len(s.name) - len(strings.TrimLeft(s.name, "_"))
	switch {
	case !s.isFunction():
		return math.MaxInt
	case s.name == "_text", s.name == "_stext", s.name == "_sinittext", s.name[0] == '$',
		strings.HasSuffix(s.name, "_text_start"), strings.HasSuffix(s.name, "_text_end"):
		cost += 1000 // marks a section
	case strings.HasPrefix(s.name, "__ia32_"), strings.HasPrefix(s.name, "__pfx_"), strings.HasPrefix(s.name, "__pi_"):
		cost += 500 // generated twin of the real name
	case s.kind != 'T':
		cost += 100
	}
	return cost
}

// dropAliases keeps one symbol for each address of a sorted list.
func dropAliases(syms []kallsym) []kallsym {
	kept := syms[:0]
	for _, s := range syms {
		if n := len(kept); n == 0 || kept[n-1].address != s.address {
			kept = append(kept, s)
		} else if s.aliasCost() < kept[n-1].aliasCost() {
			kept[n-1] = s
		}
	}
	return kept
}

// groupModules cuts symbols with distinct, sorted addresses into runs.
func groupModules(syms []kallsym) []KernelModule {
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
		if !s.isFunction() || size == 0 {
			continue
		}
		end := s.address + size
		if n := len(modules); n == 0 || modules[n-1].Name != s.module || end-modules[n-1].Start > maxModuleSpan {
			finish()
			modules = append(modules, KernelModule{Name: s.module, Start: s.address})
		}
		m := &modules[len(modules)-1]
		m.End = end
		functions = append(functions, Symbol{uint32(s.address - m.Start), uint32(size), s.name})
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

package unwind

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/internal/test/testenv"
)

// A program is a static executable, loaded where it was linked.
type program struct {
	*Module
	symbols []elf.Symbol
}

func (p program) At(address uint64) (*Module, uint32, bool) {
	return p.Module, uint32(address - p.binary.ELF().Base), p.name(address) != ""
}

func (p program) name(address uint64) string {
	for _, s := range p.symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && address-s.Value < s.Size {
			return s.Name
		}
	}
	if plt := p.binary.ELF().Section(".plt"); plt != nil && address-plt.Addr < plt.Size {
		return "plt"
	}
	return ""
}

// The sampler's own tests cover the machine that they run on.
func TestARM64(t *testing.T) {
	const registers, stackSize = 33, 8192
	for _, flags := range []string{"-fomit-frame-pointer", "-mbranch-protection=pac-ret"} {
		path := testenv.Compile(t, "aarch64-linux-gnu-gcc", "snapshot", "-O2", "-static", "-D_GNU_SOURCE", flags, "testdata/snapshot.c")
		snapshots := []byte(testenv.Run(t, "qemu-aarch64", "-cpu", "max,pauth-impdef=on", path))
		file, err := os.Open(path)
		testenv.Must(t, err)
		defer file.Close()
		f, err := elffile.New(file)
		testenv.Must(t, err)
		symbols, err := f.Symbols()
		testenv.Must(t, err)

		code, u, inQsort := program{NewModule(f), symbols}, Unwinder{Arch: arm64}, 0
		right := regexp.MustCompile(`^((\S+ )*sort )?main __libc_start_call_main __libc_start_main\w* _start$`)
		for ; len(snapshots) > 0; snapshots = snapshots[8*registers+stackSize:] {
			s := Snapshot{Registers: make([]uint64, registers), Stack: snapshots[8*registers:][:stackSize]}
			binary.Decode(snapshots, binary.LittleEndian, s.Registers)
			s.Chain = s.Registers[PC:]
			frames, whole := u.Unwind(code, s)
			var names []string
			for _, address := range frames {
				names = append(names, code.name(address))
			}
			if stack := strings.Join(names, " "); !whole || !right.MatchString(stack) {
				t.Errorf("%s: whole is %v for %s", flags, whole, stack)
			} else if strings.Contains(stack, "qsort") {
				inQsort++
			}
		}
		if inQsort < 100 {
			t.Errorf("%s: only %d samples in qsort", flags, inQsort)
		}
	}
}

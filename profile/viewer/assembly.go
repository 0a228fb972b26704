package viewer

import (
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"

	"github.com/fxprof/fxprof/internal/fileio/safefile"
	"github.com/fxprof/fxprof/internal/object/elffile"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/symtab"
)

type assemblyRequest struct {
	DebugName   string `json:"debugName"`
	DebugID     string `json:"debugId"`
	Start       hex    `json:"startAddress"`
	Size        hex    `json:"size"`
	SizeIsGuess bool   `json:"continueUntilFunctionEnd"`
}

type assemblyResponse struct {
	Start        hex           `json:"startAddress"`
	Size         hex           `json:"size"`
	Instructions []instruction `json:"instructions"`
}

type instruction struct {
	offset int
	text   string
}

func (i instruction) MarshalJSON() ([]byte, error) { return json.Marshal([]any{i.offset, i.text}) }

const (
	maxAssembly        = 1 << 20 // bytes of code
	longestInstruction = 15
)

func (all libraries) assembly(request assemblyRequest) (response assemblyResponse, err error) {
	err = all.use(request.DebugName, request.DebugID, func(l *lib) error {
		start, size := uint32(request.Start), uint32(request.Size)
		if s := l.resolve(start).Symbol; request.SizeIsGuess && s.Size > 0 {
			size = max(size, s.Address+s.Size-start)
		}
		size = min(size, maxAssembly)
		code, machine, err := l.code(start, size+longestInstruction)
		if err != nil {
			return err
		}
		response = assemblyResponse{Start: request.Start, Instructions: []instruction{}}
		for at := 0; at < min(int(size), len(code)); at = int(response.Size) {
			text, length := l.disassemble(machine, code[at:], uint64(start)+uint64(at))
			response.Instructions, response.Size = append(response.Instructions, instruction{at, text}), hex(at+length)
		}
		return nil
	})
	return response, err
}

// code returns bytes of an executable segment, and never the library's data.
func (l *lib) code(start, size uint32) ([]byte, elf.Machine, error) {
	for _, path := range l.files {
		file, err := safefile.Open(path)
		if err != nil {
			continue
		}
		defer file.Close()
		f, err := elffile.New(file)
		if now, _ := library.FromReaderAt(file, path); err != nil || now.DebugID != l.infos[0].DebugID || !f.Has(".text") && len(f.Sections) > 0 {
			continue // it was rebuilt meanwhile, or is only a debug file
		}
		if f.Machine != elf.EM_X86_64 && f.Machine != elf.EM_386 && f.Machine != elf.EM_AARCH64 {
			return nil, 0, fmt.Errorf("there is no disassembler for %v", f.Machine)
		}
		for _, p := range f.Progs {
			if address := f.Base + uint64(start); p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 && address-p.Vaddr < p.Filesz {
				return f.From(address, uint64(size)), f.Machine, nil
			}
		}
		return nil, 0, fmt.Errorf("%s has no code at %#x", path, start)
	}
	return nil, 0, errors.New("the library's own file is not here, only its debug information")
}

// landingPads are what compilers start functions with, and x86asm does not know.
var landingPads = map[string]string{"\xf3\x0f\x1e\xfa": "endbr64", "\xf3\x0f\x1e\xfb": "endbr32"}

// disassemble returns the first instruction of code, which is at a relative address.
func (l *lib) disassemble(machine elf.Machine, code []byte, address uint64) (text string, length int) {
	word := code[:min(len(code), 4)]
	if machine == elf.EM_AARCH64 {
		if inst, err := arm64asm.Decode(code); err == nil {
			return arm64asm.GNUSyntax(inst), len(word)
		}
		return fmt.Sprintf(".byte %# x", word), len(word)
	}
	if name, ok := landingPads[string(word)]; ok {
		return name, len(word)
	}
	text, length = fmt.Sprintf(".byte %#x", code[0]), 1
	var corrupt error
	defer elffile.Recover(&corrupt) // the decoder runs off the end of some cut instructions
	inst, err := x86asm.Decode(code, map[elf.Machine]int{elf.EM_X86_64: 64, elf.EM_386: 32}[machine])
	if err != nil || inst.Op == 0 {
		return text, length
	}
	text = x86asm.IntelSyntax(inst, address, func(uint64) (string, uint64) { return "", 0 })
	if target, ok := inst.Args[0].(x86asm.Rel); ok && inst.Op == x86asm.CALL {
		if name := l.resolve(uint32(int64(address) + int64(inst.Len) + int64(target))).Symbol.Name; name != "" {
			text += " <" + symtab.Demangle(name) + ">"
		}
	}
	return text, inst.Len
}

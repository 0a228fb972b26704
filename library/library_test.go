package library_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
)

func TestIDs(t *testing.T) {
	debug, code := library.IDsFromBuildID([]byte("\xc8\x91\x56\xeb\xda\xbf\x85\x9f\x4e\xe7\x0c\xb0\xc3\x03\x00\x4d\xcc\xf1\xae\x51"))
	ids := struct {
		Debug library.DebugID
		Code  library.CodeID
	}{debug, code}
	text, err := json.Marshal(ids)
	testenv.Must(t, err)
	testenv.Equal(t, "text", string(text), `{"Debug":"EB5691C8BFDA9F854EE70CB0C303004D0","Code":"c89156ebdabf859f4ee70cb0c303004dccf1ae51"}`)
	back := ids
	back.Debug, back.Code = library.IDsFromBuildID(nil)
	testenv.Equal(t, "of no build id", []any{back.Debug, back.Code}, []any{library.DebugID{}, library.CodeID{}})
	testenv.Must(t, json.Unmarshal(text, &back))
	testenv.Equal(t, "parsed", back, ids)

	for text, want := range map[string]string{
		"eb5691c8-bfda-9f85-4ee7-0cb0c303004d":    "EB5691C8BFDA9F854EE70CB0C303004D0",
		"eb5691c8-bfda-9f85-4ee7-0cb0c303004d-1A": "EB5691C8BFDA9F854EE70CB0C303004D1a",
	} {
		id, err := library.ParseDebugID(text)
		testenv.Must(t, err)
		testenv.Equal(t, text, id.String(), want)
	}
	for _, bad := range []string{"", "abc", strings.Repeat("g", 33), strings.Repeat("f", 41)} {
		_, err := library.ParseDebugID(bad)
		testenv.ErrorHas(t, err, "32 hexadecimal digits")
	}
	_, err = library.ParseCodeID("12 34")
	testenv.ErrorHas(t, err, "not hexadecimal")
}

func TestFromFileReadsELF(t *testing.T) {
	for buildID, want := range map[string]string{
		"000102030405060708090a0b0c0d0e0f10111213": "030201000504070608090A0B0C0D0E0F0",
		"0102030405060708":                         "040302010605080700000000000000000",
	} {
		path := testenv.Compile(t, "gcc", "a.out", "testdata/main.c", "-Wl,--build-id=0x"+buildID)
		info, err := library.FromFile(path)
		testenv.Must(t, err)
		testenv.Equal(t, "description", fmt.Sprintln(info.Name, info.DebugName, info.Path, info.DebugPath, info.DebugID, info.CodeID),
			fmt.Sprintln("a.out", "a.out", path, path, want, buildID))
	}
}

func number(t *testing.T, text, pattern string) uint64 {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in %s", pattern, text)
	}
	n, err := strconv.ParseUint(match[1], 0, 64)
	testenv.Must(t, err)
	return n
}

// LLVM's reader is the oracle for the formats that cannot run here.
func TestFromFileReadsEachFormat(t *testing.T) {
	for _, c := range []struct{ system, arch, want, base string }{
		{"linux", "arm64", "arm64", `(?s)PT_LOAD.*?VirtualAddress: (\w+)`},
		{"darwin", "arm64", "arm64", `(?s)Name: __TEXT.*?vmaddr: (\w+)`},
		{"windows", "amd64", "x86_64", `ImageBase: (\w+)`},
	} {
		t.Run(c.system, func(t *testing.T) {
			path := testenv.BuildGo(t, "hello", []string{"GOOS=" + c.system, "GOARCH=" + c.arch}, "./testdata/hello")
			info, err := library.FromFile(path)
			testenv.Must(t, err)
			testenv.Equal(t, "architecture", info.Arch, c.want)
			var main uint64
			for line := range strings.Lines(testenv.Run(t, "go", "tool", "nm", path)) {
				if strings.HasSuffix(line, " main.main\n") {
					fmt.Sscanf(line, "%x", &main)
				}
			}
			if r := info.AVMARange; main < r.Start || main >= r.End || r.Start < info.BaseAVMA || info.DebugID == (library.DebugID{}) {
				t.Errorf("main is at %#x in %+v", main, info)
			}

			headers := testenv.Run(t, "llvm-readobj-19", "--file-headers", "--program-headers", "--macho-segment", "--notes", path)
			testenv.Equal(t, "base", info.BaseAVMA, number(t, headers, c.base))
			var code string
			switch c.system {
			case "linux":
				code = regexp.MustCompile(`Build ID: (\w+)`).FindStringSubmatch(headers)[1]
			case "darwin":
				code = strings.ReplaceAll(strings.Fields(testenv.Run(t, "llvm-dwarfdump-19", "--uuid", path))[1], "-", "")
				testenv.Equal(t, "debug id", info.DebugID.String(), code+"0")
				universal := path + ".universal"
				testenv.Run(t, "llvm-lipo-19", "-create", path, "-output", universal)
				part, err := library.FromFile(universal)
				testenv.Must(t, err)
				testenv.Equal(t, "debug id in a universal file", part.DebugID, info.DebugID)
			case "windows":
				code = fmt.Sprintf("%08X%x", number(t, headers, `TimeDateStamp: .*\((\w+)\)`), number(t, headers, `SizeOfImage: (\w+)`))
			}
			testenv.Equal(t, "code id", info.CodeID.String(), code)
		})
	}
}

func TestFromFileFindsThePDB(t *testing.T) {
	dir := t.TempDir()
	source, object, exe := filepath.Join(dir, "a.s"), filepath.Join(dir, "a.obj"), filepath.Join(dir, "a.exe")
	testenv.Must(t, os.WriteFile(source, []byte(".globl start\nstart: ret\n"), 0o666))
	testenv.Run(t, "llvm-mc-19", "-triple=x86_64-windows", "-filetype=obj", "-o", object, source)
	testenv.Run(t, "lld-link", "/entry:start", "/subsystem:console", "/debug", `/pdbaltpath:C:\out\app.pdb`, "/out:"+exe, object)
	info, err := library.FromFile(exe)
	testenv.Must(t, err)
	testenv.Equal(t, "names", []string{info.Name, info.DebugName, info.DebugPath}, []string{"a.exe", "app.pdb", `C:\out\app.pdb`})
	summary := testenv.Run(t, "llvm-pdbutil-19", "dump", "--summary", filepath.Join(dir, "a.pdb"))
	guid := regexp.MustCompile(`GUID: \{(.*)\}`).FindStringSubmatch(summary)[1]
	testenv.Equal(t, "debug id", info.DebugID.String(), fmt.Sprintf("%s%x", strings.ReplaceAll(guid, "-", ""), number(t, summary, `Age: (\d+)`)))
}

// The program prints where its first byte is, then its mappings.
func TestFromMappingFindsTheBase(t *testing.T) {
	for _, flags := range []string{"-pie", "-no-pie", "-pie -fuse-ld=lld", "-no-pie -fuse-ld=lld", "-static", "-pie -Wl,-z,noseparate-code"} {
		path := testenv.Compile(t, "gcc", "maps", append(strings.Fields(flags), "-fPIE", "testdata/maps.c")...)
		out := testenv.Run(t, path)
		line := regexp.MustCompile(`(?m)^.* r-xp .*/maps$`).FindString(out)
		var r library.Range
		var offset uint64
		fmt.Sscanf(line, "%x-%x r-xp %x", &r.Start, &r.End, &offset)
		info, err := library.FromMapping(path, r, offset)
		testenv.Must(t, err)
		testenv.Equal(t, flags, []any{info.BaseAVMA, info.AVMARange}, []any{number(t, out, `^(\w+)`), r})

		_, err = library.FromMapping(path, r, 1<<40)
		testenv.ErrorHas(t, err, path, "no segment")
	}
}

func TestBadFilesGetClearErrors(t *testing.T) {
	for content, want := range map[string]string{"": "not an ELF", "#!/bin/sh": "not an ELF", "\x7fELF": "cut short", "MZ": "cut short"} {
		_, err := library.FromReaderAt(strings.NewReader(content), "some/file")
		testenv.ErrorHas(t, err, "some/file: ", want)
	}
	_, err := library.FromFile(t.TempDir())
	testenv.ErrorHas(t, err, "not a regular file")
}

func FuzzFromReaderAt(f *testing.F) {
	for _, magic := range []string{"\x7fELF\x02\x01\x01", "MZ", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"} {
		f.Add(append([]byte(magic), make([]byte, 256)...))
	}
	if small, err := os.ReadFile("/bin/true"); err == nil {
		f.Add(small)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		library.DetectLanguage(bytes.NewReader(file))
		info, err := library.FromReaderAt(bytes.NewReader(file), "f")
		if id, _ := library.ParseDebugID(info.DebugID.String()); err == nil && (info.Name != "f" || id != info.DebugID) {
			t.Errorf("got %+v", info)
		}
	})
}

package viewer_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/profile"
	"github.com/fxprof/fxprof/profile/viewer"
)

// embedded returns what EmbedSource finds for each name, and its warnings.
func embedded(t *testing.T, dirs []string, names ...string) (texts []string, warnings string) {
	p := profile.New(profile.Options{})
	for _, name := range names {
		addSamples(p, profile.FrameInfo{Function: "f", File: name})
	}
	testenv.Must(t, viewer.EmbedSource(p, viewer.Options{SourceDirs: dirs, Warn: func(err error) { warnings += err.Error() }}))
	for _, name := range names {
		text, _ := p.Source(name)
		texts = append(texts, text)
	}
	return texts, warnings
}

func TestAProfileCannotChooseFilesOutsideTheRoots(t *testing.T) {
	testenv.Linux(t)
	home := t.TempDir()
	secret, root := writeFile(t, home, "secret.go", "secret"), filepath.Join(home, "project")
	writeFile(t, root, "go.mod", "module example.com/project\n")
	writeFile(t, root, "a.c", "relative")
	testenv.Must(t, os.Symlink(secret, filepath.Join(root, "link.go")))
	testenv.Must(t, os.Symlink(writeFile(t, root, ".env", "secret"), filepath.Join(root, "env.go")))
	outside := []string{secret, root + "/../secret.go", "../secret.go", root + "/link.go", "link.go", "example.com/project/../secret.go",
		"example.com/project/link.go", "/proc/self/cwd/../secret.go", "/pkg/mod/../../../../../.." + secret, "x@v1/../../../../../../.." + secret, "/etc/passwd"}

	t.Chdir(root)
	// The module around the working directory gives its source, but not its other files, nor a meaning to a relative path.
	names := append(outside, root+"/.env", root+"/env.go", "a.c", "./a.c")
	texts, warnings := embedded(t, nil, names...)
	testenv.Equal(t, "texts", texts, make([]string, len(names)))
	if !strings.Contains(warnings, "there is no source for ") {
		t.Error(warnings)
	}
	texts, _ = embedded(t, []string{root}, append(outside, root+"/a.c")...)
	testenv.Equal(t, "with a root", texts, append(make([]string, len(outside)), "relative"))
}

func TestCodeThatWasBuiltElsewhere(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"main.c", "util.h", "lib/parse.c"} {
		writeFile(t, root, name, name)
	}
	for _, builtAt := range []string{"/ci/job 7/", "", "example.com/m/"} {
		texts, _ := embedded(t, []string{root}, builtAt+"main.c", builtAt+"lib/parse.c", "/usr/include/other/util.h")
		testenv.Equal(t, builtAt, texts, []string{"main.c", "lib/parse.c", ""})
	}
}

func TestTheModuleCacheSpellsCapitalsItsOwnWay(t *testing.T) {
	testenv.Tool(t, "go")
	cache := t.TempDir()
	t.Setenv("GOMODCACHE", cache)
	writeFile(t, cache, "example.com/!big/m@v1.0.0-!r!c/sub/File.go", "cached")
	texts, _ := embedded(t, nil, "example.com/Big/m@v1.0.0-RC/sub/File.go", "/home/ci/go/pkg/mod/example.com/!big/m@v1.0.0-!r!c/sub/File.go")
	testenv.Equal(t, "texts", texts, []string{"cached", "cached"})
}

func TestAnotherVersionOfAGoFileIsFlagged(t *testing.T) {
	root := t.TempDir()
	const text = "package m\n\nfunc first() {\n}\n\nfunc second() {\n\tfunc() {}()\n}\n"
	file := writeFile(t, root, "m.go", text)
	for line, fits := range map[int]bool{7: true, 3: false, 5: false, 99: false} {
		p := addSamples(profile.New(profile.Options{}), profile.FrameInfo{Function: "m.second.func1", File: file, Line: line})
		s := serve(t, p, viewer.Options{SourceDirs: []string{root}})
		got, _ := s.profile().Source(file)
		if !strings.HasSuffix(got, text) || (got == text) != fits || (s.warnings == "") != fits || strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("line %d: got %q and %q", line, got, s.warnings)
		}
		if _, changed := p.Source(file); changed {
			t.Error("Serve put source into the caller's profile")
		}
	}
}

// askForSource serves a profile with a sample in a program's main, and asks as the viewer does.
func askForSource(t *testing.T, program, knownAs, file string, o viewer.Options) (text, warnings string) {
	info, err := library.FromFile(program)
	testenv.Must(t, err)
	address := uint32(testenv.Symbol(t, program, "main").Value)
	info.Path, info.DebugPath = knownAs, knownAs
	p := profile.New(profile.Options{})
	s := serve(t, addSamples(p, profile.FrameInfo{Function: "main", File: file, Library: p.InternLibrary(info), Address: address}), o)
	var answer struct{ Source string }
	request := fmt.Sprintf(`{"debugName":%q,"debugId":"%v","moduleOffset":"%#x","file":%q}`, info.DebugName, info.DebugID, address, file)
	testenv.Must(t, json.Unmarshal(s.post("/source/v1", request), &answer))
	return answer.Source, s.warnings
}

func TestOnlyTheUsersOwnBinaryNamesItsSource(t *testing.T) {
	dir := t.TempDir()
	claiming := func(file string) string {
		return testenv.Compile(t, "gcc", "program", "-g", "-pie", writeFile(t, dir, "program.c", fmt.Sprintf("#line 1 %q\nint main() { return 0; }\n", file)))
	}
	code, key := writeFile(t, dir, "code.c", "code"), writeFile(t, dir, "id_rsa", "key")
	program, thief := claiming(code), claiming(key)
	t.Chdir(filepath.Dir(program))
	for name, c := range map[string]struct {
		program, knownAs, file string
		options                viewer.Options
		want                   string
	}{
		"where it ran":          {program, program, code, viewer.Options{}, "code"},
		"a relative path":       {program, "program", code, viewer.Options{}, ""},
		"through /proc":         {program, "/proc/self/cwd/program", code, viewer.Options{}, ""},
		"in a symbol directory": {program, "/gone/program", code, viewer.Options{SymbolDirs: []string{"."}}, ""},
		"gone, with a root":     {program, "/gone/program", code, viewer.Options{SourceDirs: []string{dir}}, "code"},
		"no source file":        {thief, thief, key, viewer.Options{}, ""},
		"what it does not name": {thief, thief, code, viewer.Options{}, ""},
	} {
		text, _ := askForSource(t, c.program, c.knownAs, c.file, c.options)
		testenv.Equal(t, name, text, c.want)
	}

	testenv.Must(t, os.Chtimes(code, time.Time{}, time.Now().Add(time.Hour)))
	text, warnings := askForSource(t, program, program, code, viewer.Options{})
	if !strings.Contains(text, "newer than its binary") || !strings.HasSuffix(text, " code") || !strings.Contains(warnings, code+": the file is newer than its binary") {
		t.Errorf("got %q and %q", text, warnings)
	}
}

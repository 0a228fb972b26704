package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/internal/test/testenv"
	"github.com/fxprof/fxprof/profile"
)

// viewerRows counts the functions of a name in a saved file. The viewer shows a row for each.
func viewerRows(t *testing.T, path, name string) (rows int) {
	var file struct {
		Shared struct {
			StringArray []string
			FuncTable   struct{ Name []int }
		}
	}
	contents, err := os.ReadFile(path)
	testenv.Must(t, err)
	testenv.Must(t, json.Unmarshal(contents, &file))
	for _, index := range file.Shared.FuncTable.Name {
		if file.Shared.StringArray[index] == name {
			rows++
		}
	}
	return rows
}

func filesWithLinesOf(p *profile.Profile, function string) map[string]bool {
	files := map[string]bool{}
	for _, th := range profiletest.Threads(p) {
		for s := range th.Samples() {
			for _, f := range p.DescribeStack(s.Stack) {
				if f.Function == function {
					files[f.File] = true
				}
			}
		}
	}
	return files
}

func TestOneFunctionIsOneRow(t *testing.T) {
	const dir = "testdata/onerow/"
	buildC := func(compiler string, flags ...string) func(*testing.T) string {
		return func(t *testing.T) string {
			program := testenv.Compile(t, compiler, "program", append(flags, "-O1", "-g", dir+"main.c", dir+"other.c")...)
			objects, _ := filepath.Glob(program + "*.dwo")
			for _, path := range objects {
				testenv.Must(t, os.Remove(path))
			}
			return program
		}
	}
	for name, c := range map[string]struct {
		build       func(*testing.T) string
		split, twin string // the names of a function with lines in several files, and of two functions
	}{
		"C":                     {buildC("gcc"), "work", "twin"},
		"C++":                   {buildC("g++"), "work()", "twin()"},
		"C without a .dwo file": {buildC("gcc", "-gsplit-dwarf"), "work", "twin"},
		"Rust": {func(t *testing.T) string {
			return testenv.Compile(t, "rustc", "program", "-g", dir+"main.rs")
		}, "main::work", ""},
		"Go": {func(t *testing.T) string {
			return testenv.BuildGo(t, "program", nil, "./"+dir+"grow")
		}, "runtime.growslice", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "profile.json")
			record(t, "-r", "5000", "-o", path, c.build(t)).expect(0)
			if files := filesWithLinesOf(profiletest.ReadFile(t, path), c.split); len(files) < 2 {
				t.Errorf("%s was sampled only in %v", c.split, files)
			}
			flat, _, _ := strings.Cut(testenv.Run(t, sampler, "report", "-n", "1000", path), "Hierarchical")
			for function, want := range map[string]int{c.split: 1, c.twin: 2} {
				if function != "" {
					testenv.Equal(t, "the viewer's rows for "+function, viewerRows(t, path, function), want)
					testenv.Equal(t, "the report's rows for "+function, strings.Count(flat, "%  "+function+"  ("), want)
				}
			}
		})
	}
}

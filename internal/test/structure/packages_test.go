// Package structure holds the code to its released API, and its imports to the map in docs/code.md.
package structure

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	root   = "../../.."
	module = "perfdb/"
)

// A listed is a package as go list describes it, without its tests.
type listed struct {
	ImportPath string
	Export     string // the file with its compiled declarations, after -export
	GoFiles    []string
	Imports    []string
	Deps       []string
}

func goList(t *testing.T, args ...string) []listed {
	t.Helper()
	dependOnSources(t)
	var stderr bytes.Buffer
	command := exec.Command("go", append([]string{"list", "-json=ImportPath,Export,GoFiles,Imports,Deps"}, args...)...)
	command.Dir = root
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	var packages []listed
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var next listed
		check(t, decoder.Decode(&next))
		packages = append(packages, next)
	}
	return packages
}

// dependOnSources reads every folder, since go test would otherwise keep a
// cached result after a change that only go list sees.
func dependOnSources(t *testing.T) {
	check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	}))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

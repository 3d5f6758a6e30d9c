package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"perfdb/internal/test/manual"
)

// manualPages returns the steps of the README, the tutorial and each guide, by its file's name.
func manualPages(t *testing.T) map[string][]manual.Step {
	guides, _ := filepath.Glob("../../docs/guides/*.md")
	if len(guides) == 0 {
		t.Fatal("there is no guide")
	}
	pages := map[string][]manual.Step{}
	for _, path := range append(guides, "../../README.md", "../../docs/tutorial.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		steps, err := manual.Steps(string(text))
		if err != nil || len(steps) == 0 {
			t.Fatalf("%s has %d steps: %v", path, len(steps), err)
		}
		pages[strings.TrimSuffix(filepath.Base(path), ".md")] = steps
	}
	return pages
}

func TestCIHasTheCommandsThatTheManualLeavesToIt(t *testing.T) {
	var lines []string
	for _, script := range []string{"../../.ci/run", "../../.ci/releases"} {
		text, err := os.ReadFile(script)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	for name, steps := range manualPages(t) {
		for _, step := range steps {
			if step.InCI && !slices.Contains(lines, step.Command) {
				t.Errorf("%s, line %d: no script in .ci has the line %q", name, step.Line, step.Command)
			}
		}
	}
}

// Pages mostly wait for a simulator, but with more at once they disturb each other's timings.
const pagesAtOnce = 3

// testdata/manual/bin has stand-ins for other programs. A script in testdata/manual/given
// makes what its page says that the reader already has, such as a request log.
func TestManual(t *testing.T) {
	if !fullDrills() {
		t.Skip("follows every page, for two minutes; set PERFDB_DRILLS=1")
	}
	if err := manual.CanIsolate(t.Context()); err != nil {
		t.Skipf("cannot make a network namespace: %v", err)
	}
	pages := manualPages(t)
	follow := func(name string) {
		t.Run(name, func(t *testing.T) { followPage(t, name, pages[name]) })
	}
	// This page links a program, and would take a core from those that are timed.
	const untimed = "use-the-data"
	follow(untimed)
	var readers sync.WaitGroup
	turns := make(chan struct{}, pagesAtOnce)
	for name := range pages {
		if name == untimed {
			continue
		}
		readers.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			follow(name)
		})
	}
	readers.Wait()
}

func followPage(t *testing.T, name string, steps []manual.Step) {
	steps = slices.DeleteFunc(steps, func(step manual.Step) bool { return step.InCI })
	given := absolute(t, "testdata/manual/given/"+name+".sh")
	if _, err := os.Stat(given); err == nil {
		steps = slices.Insert(steps, 0, manual.Step{Command: `source "$GIVEN"`})
	}
	reader := manual.Reader{Home: t.TempDir(), Env: append(readerEnvironment(t), "GIVEN="+given)}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	transcript, err := reader.Follow(ctx, steps)
	if err != nil {
		t.Fatalf("%v\n\n%s", err, transcript)
	}
	if os.Getenv("SHOW_PAGES") != "" {
		t.Log("\n" + transcript)
	}
}

func readerEnvironment(t *testing.T) []string {
	goEnv := func(name string) string {
		value, err := exec.CommandContext(t.Context(), "go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(value))
	}
	return []string{
		"PATH=" + absolute(t, "testdata/manual/bin") + ":" + goEnv("GOROOT") + "/bin:" + os.Getenv("PATH"),
		"COLUMNS=100", "TZ=UTC", "LANG=C.UTF-8", "DO_NOT_TRACK=1", "AWS_EC2_METADATA_DISABLED=true",
		"CHECKOUT=" + absolute(t, "../.."),
		"PEER_PYTHON=" + filepath.Join(needs(t, "PERFDB_PEERS"), "inference-perf/bin/python"),
		// Go builds from the modules and packages that this test was built from.
		"GOCACHE=" + goEnv("GOCACHE"), "GOMODCACHE=" + goEnv("GOMODCACHE"), "GOFLAGS=" + goEnv("GOFLAGS"),
		"GOPROXY=file://" + goEnv("GOMODCACHE") + "/cache/download", "GOSUMDB=off",
	}
}

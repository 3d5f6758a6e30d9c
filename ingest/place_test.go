package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// undated writes a table of one row at each path under a new folder, and returns that folder.
func undated(t *testing.T, paths ...string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "results")
	for i, path := range paths {
		path = filepath.Join(root, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, fmt.Appendf(nil, "engine,output_tok_s\nvllm,%d\n", 900+i), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestTheStoredPathIsRelativeAndShowsNoHome(t *testing.T) {
	t.Setenv("HOME", "/data/people/ada")
	for _, c := range []struct{ file, workDir, root, want string }{
		{"/srv/bench/a/raw.json", "/srv", "/srv/bench", "bench/a/raw.json"},
		{"/srv/bench/a/raw.json", "/tmp", "/srv/bench", "bench/a/raw.json"},
		{"/srv/bench/a/raw.json", "/srv/bench/b", "/srv/bench/a", "a/raw.json"},
		{"/home/ada/bench/raw.json", "/", "/home/ada/bench", "bench/raw.json"},
		{"/home/ada/raw.json", "/tmp", "/home/ada", "raw.json"},
		{"/Users/ada/bench/raw.json", "/Users", "/Users", "bench/raw.json"},
		{"/mnt/backup/home/ada/raw.json", "/mnt", "/mnt/backup", "raw.json"},
		{"/root/raw.json", "/", "/root", "raw.json"},
		{"/data/people/ada/bench/raw.json", "/data", "/data/people", "bench/raw.json"},
	} {
		if got := relative(c.file, c.workDir, c.root); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
	wantRows(t, ReadPaths([]string{undated(t, "a/raw.csv")}, Options{})[0], "source_path=results/a/raw.csv")
}

func TestDefaultNamesTellRunsApart(t *testing.T) {
	t.Parallel()
	for paths, want := range map[string]string{
		"raw.csv":                           "raw",
		"tp2/README.csv":                    "tp2/README",
		"tp2/chat.csv":                      "chat",
		"tp2/chat.csv tp4/chat.csv":         "tp2/chat tp4/chat",
		"a/tp2/raw.csv b/tp2/raw.csv":       "a/tp2/raw b/tp2/raw",
		"a/out/1/raw.csv a/out/2/raw.csv":   "raw raw",
		"52be12c/raw.csv 7a63f81/raw.csv":   "raw raw",
		"a/run-1/raw.csv b/run-2/raw.csv":   "a/raw b/raw",
		"n-20260301/x.csv n-20260302/x.csv": "x x",
		"1.3.2026/x.csv Mar-02-2026/x.csv":  "x x",
	} {
		root := undated(t, strings.Fields(paths)...)
		plain := ReadPaths([]string{root}, Options{})
		var names []string
		for i, file := range ReadPaths([]string{root}, Options{NameByFolder: true}) {
			names = append(names, file.Rows()[0].Name)
			if !slices.Equal(runIDs(file), runIDs(plain[i])) {
				t.Errorf("%s: a name changed the id", paths)
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s are named %s, want %s", paths, got, want)
		}
	}
}

func TestAPatternTakesValuesFromThePath(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ pattern, path, want string }{
		{"{name}/{engine_commit}-rep*/*.csv", "chat/52BE12C-rep1/raw.csv", "name=chat; engine_commit=52be12c; gpu=L4"},
		{"{name}-{commit}-rep{repeat}/*", "my-chat-2206f1f-rep3/raw.csv", "name=my-chat; tags.repeat=3; repeat=0"},
		{"{gpu}-tp{tp}/c{concurrency}-{isl}.csv", "H200-tp2/c8-4K.csv", "gpu=H200; tp=2; concurrency=8; input_tokens=4096"},
		{"{date}_{branch}/", "2026-03-04_my_fix/a/raw.csv", "started_at=2026-03-04T00:00:00Z; tags.branch=my_fix"},
		{"{name}_{date}.csv", "a_b_20260304_101500.csv", "name=a_b; started_at=2026-03-04T10:15:00Z; origins.started_at=user"},
		{"results/{model}/**/rate{rate}.csv", "Tern-FP8/a/b/rate0.5.csv", "model=Tern-FP8; quantization=fp8; rate=0.5"},
		{"n{flags.max_num_seqs}.csv", "n64.csv", "flags.max-num-seqs=64; flags.block-size=32; gpu_count=1"},
		{"{engine}.csv", "sglang.csv", "engine=vllm"},
		{"{name}-{gpu}/*.csv", "my-run-A22B-H100-SXM/raw.csv", "name=my-run-A22B; gpu=H100-SXM"},
		{"{name}-{gpu}/*.csv", "mine-TPU/raw.csv", "name=mine; gpu=TPU"},
		{"*{concurrency}.csv", "users16.csv", "concurrency=16"},
		{"{name}/c{concurrency}.csv", "chat/c16.csv.gz", "name=chat; concurrency=16"},
		{"{name}.csv.gz", "chat.csv.gz", "name=chat"},
	} {
		root := undated(t, c.path)
		options := Options{Paths: []string{"{name}.json", c.pattern}, GPU: "L4"}
		if strings.Contains(c.pattern, "flags") {
			options.LaunchCmd = "vllm serve m --block-size 32"
		}
		file := ReadPaths([]string{root}, options)[0]
		wantRows(t, file, c.want)
		if file.PathErr != nil || !slices.Equal(runIDs(file), runIDs(ReadPaths([]string{root}, Options{})[0])) {
			t.Errorf("%s changes the id, or gives the error %v", c.pattern, file.PathErr)
		}
	}
}

func TestAPathThatGivesNothingSaysSo(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{"monday/raw.csv": "does not match", "2026-13-40/raw.csv": "is not a date"} {
		file := ReadPaths([]string{undated(t, path)}, Options{Paths: []string{"{date}/{name}.csv"}})[0]
		wantRows(t, file, "name=raw; origins.started_at=file time")
		if !strings.Contains(fmt.Sprint(file.PathErr), want) {
			t.Errorf("%s: %v, want %q", path, file.PathErr, want)
		}
	}
	file := ReadPaths([]string{undated(t, "my-run-main/raw.csv")}, Options{Paths: []string{"{name}-{branch}/*"}})[0]
	if want := "as name=my tags.branch=run-main and as name=my-run tags.branch=main"; !strings.Contains(fmt.Sprint(file.PathErr), want) {
		t.Errorf("%v, want %q", file.PathErr, want)
	}
	for pattern, want := range map[string]string{
		"*.json": "no placeholder", "{name/x": "no partner", "{engine_comit}": "did you mean engine_commit",
		"{output_tok_s}": "part of the measurement", "{gpu}/{GPU}": "twice", "{}": "unknown column",
	} {
		if err := (Options{Paths: []string{pattern}}).Validate(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, want %q", pattern, err, want)
		}
	}
}

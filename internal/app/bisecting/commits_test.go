package bisecting

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// branchy makes a main line a-b-m-d, where m merges s, and a release r that left it at a.
func branchy(t *testing.T) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	script := exec.CommandContext(t.Context(), "sh", "-ec", `
		commit() { git commit -q --allow-empty -m $1; git tag -a $1 -m $1; }
		git init -q -b main; commit a
		git checkout -q -b release; commit r
		git checkout -q -b side a; commit s
		git checkout -q main; commit b
		git merge -q --no-ff -m m side; commit d
		git checkout -q --orphan other; commit o`)
	script.Dir = dir
	script.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test",
		"EMAIL=test@example.com")
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return dir
}

func TestRangesAreListedOrRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	repo := branchy(t)
	for _, c := range []struct {
		given Range
		want  string // the subjects or versions, or a part of the error
	}{
		{Range{Repo: repo, Good: "a", Bad: "main"}, "a b m d"},
		{Range{Repo: repo, Good: "d~1", Bad: "d"}, "m d"},
		{Range{Repo: repo, Good: "r", Bad: "d"}, "a b m d; r is on a side branch"},
		{Range{Repo: repo, Good: "d", Bad: "b"}, "swap them"},
		{Range{Repo: repo, Good: "d", Bad: "main"}, "the same commit"},
		{Range{Repo: repo, Good: "o", Bad: "d"}, "no history in common"},
		{Range{Repo: repo, Good: "52be12c", Bad: "d"}, "--good 52be12c is not one commit"},
		{Range{Repo: repo, Good: "a..b", Bad: "d"}, "is not one commit"},
		{Range{Repo: repo, Good: "a", Bad: "--all"}, "is not one commit"},
		{Range{Repo: t.TempDir(), Good: "a", Bad: "d"}, "name one with --repo"},
		{Range{Good: "a"}, "give the range"},
		{Range{Versions: []string{"1", " 2", "", "img:3"}}, "1 2 img:3"},
		{Range{Versions: []string{"1", "2", "3", "4"}, Good: "2", Bad: "3"}, "2 3"},
		{Range{Versions: []string{"1", "2", "3"}, Good: "3", Bad: "1"}, "oldest first"},
		{Range{Versions: []string{"1", "2", "1"}}, "has 1 twice"},
		{Range{Versions: []string{"1", "$(x)"}}, "a shell obeys"},
		{Range{Versions: []string{"1"}}, "two or more"},
	} {
		history, err := c.given.List(t.Context())
		var words []string
		for _, commit := range history.Commits {
			if commit.isGit {
				words = append(words, commit.Subject)
			} else {
				words = append(words, commit.ID)
			}
		}
		got := strings.Join(append([]string{strings.Join(words, " ")}, history.Notes...), "; ")
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && !strings.HasPrefix(got, c.want) ||
			err == nil && len(history.Notes) == 0 && got != c.want {
			t.Errorf("%+v: got %q, %v; want %q", c.given, got, err, c.want)
		}
	}
}

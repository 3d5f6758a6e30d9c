package bisecting

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"perfdb/internal/app"
	"perfdb/internal/plan/spec"
	"perfdb/internal/text/shell"
)

const mostCommits = 100_000

// A Range says what to search: the commits of a repository from Good to Bad, or Versions.
type Range struct {
	Repo, Good, Bad string
	Versions        []string // oldest first
}

// A Commit is what {commit} stands for in one launch.
type Commit struct {
	ID      string
	Subject string // "" for a version
	isGit   bool
}

// Short abbreviates a hash as far as git still takes it.
func (c Commit) Short() string {
	const digits = 9
	if c.isGit {
		return c.ID[:digits]
	}
	return c.ID
}

// A History is a range, listed: the good end first, and the bad one last.
type History struct {
	Range   Range // with whole hashes and an absolute path, so that it keeps its meaning
	Commits []Commit
	Notes   []string
}

// List reads the repository, and changes nothing in it.
func (r Range) List(ctx context.Context) (History, error) {
	switch {
	case len(r.Versions) > 0:
		return r.listVersions()
	case r.Good == "" || r.Bad == "":
		return History{}, app.UsageErrorf("give the range as --good and --bad, or as --versions")
	}
	dir, err := filepath.Abs(cmp.Or(r.Repo, "."))
	if err != nil {
		return History{}, err
	}
	return repository(dir).list(ctx, r.Good, r.Bad)
}

// listVersions takes Good and Bad, if they are given, for a part of the list.
func (r Range) listVersions() (History, error) {
	if r.Repo != "" {
		return History{}, app.UsageErrorf("--versions takes the place of a repository; leave out --repo")
	}
	var versions []string
	seen := map[string]bool{}
	for _, version := range r.Versions {
		version = strings.TrimSpace(version)
		switch {
		case version == "":
			continue
		case !spec.IsPlainWord(version):
			return History{}, app.UsageErrorf("--versions: %q has characters that a shell obeys", version)
		case seen[version]:
			return History{}, app.UsageErrorf("--versions has %s twice", version)
		}
		seen[version] = true
		versions = append(versions, version)
	}
	for _, end := range []string{r.Good, r.Bad} {
		if end != "" && !seen[end] {
			return History{}, app.UsageErrorf("%s is not among --versions", end)
		}
	}
	if r.Bad != "" {
		versions = versions[:slices.Index(versions, r.Bad)+1]
	}
	if r.Good != "" {
		at := slices.Index(versions, r.Good)
		if at < 0 {
			return History{}, app.UsageErrorf("--good comes after --bad in --versions, which lists the oldest first")
		}
		versions = versions[at:]
	}
	if len(versions) < 2 {
		return History{}, app.UsageErrorf("--versions needs two or more: a good one first, and a bad one last")
	}
	history := History{Range: Range{Versions: versions}}
	for _, version := range versions {
		history.Commits = append(history.Commits, Commit{ID: version})
	}
	return history, nil
}

// A repository is the folder of one.
type repository string

// list follows first parents, since a merged branch's own commits were never on the main line.
func (r repository) list(ctx context.Context, goodName, badName string) (History, error) {
	if _, err := r.git(ctx, "rev-parse", "--git-dir"); err != nil {
		return History{}, fmt.Errorf("%s is not a repository that git can read; name one with --repo: %w", r, err)
	}
	good, err := r.commit(ctx, "--good", goodName)
	if err != nil {
		return History{}, err
	}
	bad, err := r.commit(ctx, "--bad", badName)
	if err != nil {
		return History{}, err
	}
	later, err := r.commits(ctx, mostCommits+1, good.ID+".."+bad.ID)
	switch {
	case err != nil:
		return History{}, err
	case good.ID == bad.ID:
		return History{}, app.UsageErrorf("--good and --bad are the same commit, %s", good.Short())
	case len(later) == 0:
		return History{}, app.UsageErrorf("--bad %s comes before --good %s; swap them", badName, goodName)
	case len(later) > mostCommits:
		return History{}, app.UsageErrorf("the range is over the limit of %d commits", mostCommits)
	}
	slices.Reverse(later)
	start, err := r.commits(ctx, 1, later[0].ID+"^")
	if err != nil {
		return History{}, fmt.Errorf("%s and %s have no history in common here%s", goodName, badName, r.advice(ctx))
	}
	history := History{Range: Range{Repo: string(r), Good: start[0].ID, Bad: bad.ID}, Commits: slices.Concat(start, later)}
	if start[0].ID != good.ID {
		history.Notes = append(history.Notes, fmt.Sprintf("%s is on a side branch, so the good end is %s, "+
			"where that left the line of %s", goodName, start[0].Short(), badName))
	}
	return history, nil
}

func (r repository) commit(ctx context.Context, flag, name string) (Commit, error) {
	found, err := r.commits(ctx, 1, name+"^{commit}")
	if err != nil || len(found) == 0 || strings.Contains(name, "..") {
		return Commit{}, fmt.Errorf("%s %s is not one commit of %s%s", flag, name, r, r.advice(ctx))
	}
	return found[0], nil
}

func (r repository) advice(ctx context.Context) string {
	fetch := "git -C " + shell.Quote(string(r)) + " fetch"
	if shallow, _ := r.git(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return "; it is a shallow clone, which " + fetch + " --unshallow completes"
	}
	return "; try " + fetch + ", or another --repo"
}

// commits lists at most so many, newest first.
func (r repository) commits(ctx context.Context, most int, revisions string) ([]Commit, error) {
	text, err := r.git(ctx, "rev-list", "--first-parent", "--pretty=oneline", fmt.Sprint("--max-count=", most),
		"--end-of-options", revisions, "--")
	var commits []Commit
	for line := range strings.Lines(text) {
		id, subject, _ := strings.Cut(strings.TrimSpace(line), " ")
		commits = append(commits, Commit{ID: id, Subject: subject, isGit: true})
	}
	return commits, err
}

func (r repository) git(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", string(r)}, args...)...)
	command.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1") // a partial clone would go to the network
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	return strings.TrimSpace(string(output)), err
}

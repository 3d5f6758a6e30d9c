package manual

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeSpan   = regexp.MustCompile("``.*?``|`[^`]*`")
	link       = regexp.MustCompile(`\]\(([^)\s]*)|\b(?:src|href)="([^"]*)"|^\[[^\]^]+\]:\s+(\S+)`)
	heading    = regexp.MustCompile(`^#{1,6}\s+(.*)`)
	linkTarget = regexp.MustCompile(`\]\([^)]*\)`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
	pathOfDoc  = regexp.MustCompile(`(?:^|[^\w/]|\.\./|/perfdb/)(docs/[\w/-]+\.md(?:#[\w-]+)?)`)
)

// anchors returns the names that GitHub gives to a page's headings.
func anchors(prose []string) (names []string) {
	seen := map[string]int{}
	for _, line := range prose {
		match := heading.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		title := strings.ToLower(linkTarget.ReplaceAllString(strings.TrimSpace(match[1]), ""))
		name := strings.ReplaceAll(notInSlug.ReplaceAllString(title, ""), " ", "-")
		earlier := seen[name]
		seen[name]++
		if earlier > 0 {
			name = fmt.Sprintf("%s-%d", name, earlier)
		}
		names = append(names, name)
	}
	return names
}

// resolve follows a link. Of a web address it checks only the form, since tests contact no other host.
func resolve(root fs.FS, from, target string) error {
	address, err := url.Parse(target)
	switch {
	case err != nil:
		return err
	case address.Scheme == "https" && address.Host != "":
		return nil
	case target == "" || address.Scheme != "" || path.IsAbs(address.Path):
		return errors.New("it is neither a relative path nor an https address")
	}
	file := from
	if address.Path != "" {
		file = path.Join(path.Dir(from), address.Path)
	}
	if address.Fragment == "" {
		_, err := fs.Stat(root, file)
		return err
	}
	text, err := fs.ReadFile(root, file)
	if err != nil {
		return err
	}
	_, prose, err := split(string(text))
	if err == nil && !slices.Contains(anchors(prose), address.Fragment) {
		return errors.New("no heading has that name")
	}
	return err
}

// faultsIn follows the links of a page, and the paths of docs in any other file.
func faultsIn(root fs.FS, file, text string) (faults []string, followed int) {
	follow := func(line int, from, target string) {
		followed++
		if err := resolve(root, from, target); err != nil {
			faults = append(faults, fmt.Sprintf("%s:%d: %s: %v", file, line+1, target, err))
		}
	}
	if path.Ext(file) != ".md" {
		for i, line := range strings.Split(text, "\n") {
			if !strings.Contains(line, "docs/") {
				continue
			}
			for _, match := range pathOfDoc.FindAllStringSubmatch(line, -1) {
				follow(i, ".", match[1])
			}
		}
		return faults, followed
	}
	_, prose, err := split(text)
	if err != nil {
		return []string{file + ": " + err.Error()}, 0
	}
	for i, line := range prose {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
			follow(i, file, match[1]+match[2]+match[3])
		}
	}
	return faults, followed
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	root := os.DirFS("../../..")
	followed := map[string]int{}
	err := fs.WalkDir(root, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".perfdb", "dist", "testdata"}, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular() || strings.HasSuffix(file, "_test.go") || file == "perfdb":
			return nil
		}
		text, err := fs.ReadFile(root, file)
		faults, count := faultsIn(root, file, string(text))
		for _, fault := range faults {
			t.Error(fault)
		}
		followed[path.Ext(file)] += count
		return err
	})
	if err != nil || followed[".md"] == 0 || followed[".go"] == 0 {
		t.Errorf("followed %v: %v", followed, err)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	root := fstest.MapFS{"docs/a.md": {Data: []byte(page("# The `--max-age` [flag](b.md), again\n## Twice\n## Twice\n'''sh\n# Comment\n'''"))}}
	for _, test := range []struct {
		file, text string
		faults     int
	}{
		{"README.md", "[a](docs/a.md#the---max-age-flag-again) [b](docs/a.md#twice-1) [c](docs) `[d](e)`", 0},
		{"docs/a.md", "[a](#twice) [b](https://example.com/#c)", 0},
		{"README.md", "[a](a.md) [b](docs/a.md#comment) [c](docs/a.md#twice-2) [d](/docs/a.md) [e](../a.md) [f]()", 6},
		{"README.md", "![a](a.png) <img src=\"a.png\">\n[a]: a.md", 3},
		{"main.go", `"see docs/a.md#twice, docs/a.md#once and docs/b.md."`, 2},
	} {
		if faults, _ := faultsIn(root, test.file, test.text); len(faults) != test.faults {
			t.Errorf("%s: want %d faults, got %q", test.text, test.faults, faults)
		}
	}
}

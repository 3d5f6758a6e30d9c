package ingest

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"perfdb/ingest/internal/record"
	"perfdb/internal/setup"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/spelling"
)

// A place is what a file's path says of its runs.
type place struct {
	sourcePath string
	folders    string   // to put before the file's name, where that alone tells no runs apart
	partNames  []string // of the files that were joined with it, which an earlier perfdb may have stored singly
	fromPath   setup.Corrections
	pathErr    error
}

func noteParts(sources []*source) {
	wholes := map[string][]*source{}
	for _, s := range sources {
		if s.Covers != "" && !s.Absorbed {
			wholes[filepath.Clean(s.Covers)] = append(wholes[filepath.Clean(s.Covers)], s)
		}
	}
	for _, part := range sources {
		folder := filepath.Dir(part.Path)
		for _, whole := range slices.Concat(wholes[folder], wholes[filepath.Dir(folder)]) {
			if name := record.Stem(part.Path); !slices.Contains(whole.partNames, name) {
				whole.partNames = append(whole.partNames, name)
			}
		}
	}
}

// locate gives each source its place. roots are the paths that the user named.
func locate(sources []*source, roots []string) {
	isRoot := map[string]bool{}
	for _, root := range roots {
		isRoot[absolute(root)] = true
	}
	workDir := absolute(".")
	for _, s := range sources {
		file := absolute(s.ShownPath())
		s.sourcePath = relative(file, workDir, rootOf(file, isRoot))
	}
	if len(sources) > 0 && sources[0].settings.NameByFolder {
		nameByFolder(sources, isRoot)
	}
}

func absolute(name string) string {
	if full, err := filepath.Abs(name); err == nil {
		return full
	}
	return filepath.Clean(name)
}

// rootOf returns the named folder in which a file was found, or else the file's own.
func rootOf(file string, isRoot map[string]bool) string {
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if isRoot[folder] {
			return folder
		}
	}
	return filepath.Dir(file)
}

// relative writes a path from the working folder or, if it lies elsewhere, from the name of its root on.
func relative(file, workDir, root string) string {
	rest, err := filepath.Rel(workDir, file)
	if err != nil || rest == "." || !filepath.IsLocal(rest) {
		rest, _ = filepath.Rel(filepath.Dir(root), file) // root is above file
	}
	if private := withoutHome(file); len(private) < len(rest) {
		rest = private
	}
	return secret.Redact(filepath.ToSlash(filepath.Clean(rest)))
}

// Also on another disk, or in a backup.
var homeFolder = lazy.MustCompile(`^(.*/(homes?|Users)/[^/]+|/root)(/|$)`)

// withoutHome drops what would tell whose machine a file was on.
func withoutHome(file string) string {
	rest := homeFolder.ReplaceAllString(file, "")
	home, err := os.UserHomeDir()
	if err != nil || filepath.Dir(home) == home {
		return rest
	}
	if inHome, ok := strings.CutPrefix(file+"/", filepath.Clean(home)+"/"); ok && len(inHome) <= len(rest) {
		return strings.TrimSuffix(inHome, "/")
	}
	return rest
}

var (
	// What tools and people call any result, or any folder of them.
	genericName = lazy.MustCompile(`^(?i:raw|readme|stdin|results?|out(put)?s?|data|logs?|summary|reports?|metrics|` +
		`index|bench(mark)?s?|artifacts?|profile_export.*|mlperf_log_summary)$`)
	// Folders that only count the runs of one thing. Their runs keep one name, and so stay one series.
	countingName = lazy.MustCompile(`^(?i:((run|rep|repeat|try|attempt|build|job|night|day|week)[-_=]?)?\d*|[0-9a-f]{7,})$`)
)

// IsGenericName reports whether a file's name, such as raw or README, says nothing of its runs.
func IsGenericName(name string) bool { return genericName.MatchString(name) }

// nameByFolder puts as many folders before a name as tell the files of that name apart, and one before a generic name.
func nameByFolder(sources []*source, isRoot map[string]bool) {
	byName := map[string][]*source{}
	for _, s := range sources {
		hasVariants := slices.ContainsFunc(s.Runs, func(r *record.Run) bool { return r.Variant != "" })
		if len(s.Runs) > 0 && !hasVariants && strings.HasPrefix(record.Base(s.ShownPath()), s.Name) {
			byName[s.Name] = append(byName[s.Name], s)
		}
	}
	for name, namesakes := range byName {
		folders := make([][]string, len(namesakes))
		deepest := 0
		for i, s := range namesakes {
			folders[i] = s.tellingFolders(isRoot, len(namesakes) > 1)
			deepest = max(deepest, len(folders[i]))
		}
		depth := 0
		if IsGenericName(name) && (len(namesakes) == 1 || countDistinct(folders, deepest) > 1) {
			depth = 1
		}
		for countDistinct(folders, depth) < countDistinct(folders, deepest) {
			depth++
		}
		for i, s := range namesakes {
			s.folders = lastFolders(folders[i], depth)
		}
	}
}

// tellingFolders returns the folders above a file that say what it is: those below its root, and the root
// too if there are namesakes.
func (s *source) tellingFolders(isRoot map[string]bool, hasNamesakes bool) []string {
	names := strings.Split(path.Dir(s.sourcePath), "/")
	if !hasNamesakes {
		file := absolute(s.ShownPath())
		below := strings.Count(strings.TrimPrefix(file, rootOf(file, isRoot)), "/") - 1
		names = names[max(0, len(names)-below):]
	}
	var telling []string
	for _, name := range names {
		name = spelling.WithoutDate(record.Base(name))
		if !countingName.MatchString(name) && !IsGenericName(name) {
			telling = append(telling, name)
		}
	}
	return telling
}

func lastFolders(folders []string, count int) string {
	return path.Join(folders[max(0, len(folders)-count):]...)
}

func countDistinct(folders [][]string, depth int) int {
	seen := map[string]bool{}
	for _, each := range folders {
		seen[lastFolders(each, depth)] = true
	}
	return len(seen)
}

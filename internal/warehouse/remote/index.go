package remote

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

const (
	formatKey   = "FORMAT"
	logFolder   = store.LogDir
	trashPrefix = "trash/"
	timeLayout  = "20060102T150405.000000Z"
)

var (
	results  = schema.Results.Name
	requests = schema.Requests.Name
	probes   = schema.Probes.Name

	// No other name is ever read, let alone made into a path.
	runName     = regexp.MustCompile(`^([0-9a-f]{16})\.parquet$`)
	versionName = regexp.MustCompile(`^([0-9a-f]{16})-(\d{8}T\d{6}\.\d{6}Z)-(stored|removed)-([0-9a-f]{32})\.parquet$`)
	sumName     = regexp.MustCompile(`^([0-9a-f]{16})-(` + strings.Join(store.DetailTables, "|") + `)-([0-9a-f]{32})$`)
)

// runFolders lists the folders that hold one object for each run.
func runFolders() []string {
	folders := []string{results}
	for _, table := range store.DetailTables {
		folders = append(folders, table, trashPrefix+table)
	}
	return folders
}

func runKey(folder, runID string) string { return folder + "/" + runID + ".parquet" }

// versionKey names the log's copy of a results file.
func versionKey(runID string, version store.Version) string {
	state := map[bool]string{false: "stored", true: "removed"}[version.Removed]
	return fmt.Sprintf("%s/%s-%s-%s-%s.parquet", logFolder, runID, version.UpdatedAt.UTC().Format(timeLayout), state, version.Sum)
}

// sumKey names an empty object that vouches for a file of a detail table.
// It sorts after the run's versions, so a listing that has one of those has it too.
func sumKey(runID, table, sum string) string {
	return fmt.Sprintf("%s/%s-%s-%s", logFolder, runID, table, sum)
}

// An index is what the bucket's listings say.
type index struct {
	runs   map[string]*run
	strays []string
}

func (x *index) run(runID string) *run {
	if x.runs[runID] == nil {
		x.runs[runID] = newRun(runID)
	}
	return x.runs[runID]
}

func (x *index) runIDs() []string { return slices.Sorted(maps.Keys(x.runs)) }

// existing returns the runs of which the bucket has a version, by id.
func (x *index) existing() []*run {
	var runs []*run
	for _, runID := range x.runIDs() {
		if r := x.runs[runID]; r.exists() {
			runs = append(runs, r)
		}
	}
	return runs
}

// survey lists some of the runFolders, and the log last, so that it explains every object seen before.
func survey(ctx context.Context, list lister, folders []string) (*index, error) {
	listings := make([]map[string]object, len(folders))
	group, groupCtx := errgroup.WithContext(ctx)
	for i, folder := range folders {
		group.Go(func() (err error) {
			listings[i], err = list(groupCtx, folder)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	log, err := list(ctx, logFolder)
	if err != nil {
		return nil, err
	}
	x := &index{runs: map[string]*run{}}
	for i, folder := range folders {
		for name, listed := range listings[i] {
			if parts := runName.FindStringSubmatch(name); parts != nil {
				x.run(parts[1]).objects[folder] = listed
			} else {
				x.stray(folder, name)
			}
		}
	}
	for name, listed := range log {
		x.addEntry(name, listed.size)
	}
	slices.Sort(x.strays)
	return x, nil
}

func (x *index) addEntry(name string, size int64) {
	if parts := sumName.FindStringSubmatch(name); parts != nil {
		sums := x.run(parts[1]).sums
		sums[parts[2]] = append(sums[parts[2]], parts[3])
		return
	}
	if parts := versionName.FindStringSubmatch(name); parts != nil {
		if updatedAt, err := time.Parse(timeLayout, parts[2]); err == nil {
			x.run(parts[1]).log(store.Version{UpdatedAt: updatedAt, Removed: parts[3] == "removed", Sum: parts[4]}, size)
			return
		}
	}
	x.stray(logFolder, name)
}

func (x *index) stray(folder, name string) {
	if name != "" && name != ".DS_Store" { // consoles and file managers leave these
		x.strays = append(x.strays, folder+"/"+name)
	}
}

func (x *index) warnings() []string {
	switch len(x.strays) {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("ignored the object %q, which is no run's file", x.strays[0])}
	}
	return []string{fmt.Sprintf("ignored %d objects that are no run's files, such as %q", len(x.strays), x.strays[0])}
}

// checkFormat refuses a layout that this build does not know, and reports whether one is stated.
func (b *Bucket) checkFormat(ctx context.Context) (stated bool, err error) {
	var text []byte
	err = b.get(ctx, formatKey, func(content io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(content, 64))
		return err
	})
	if isNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	format, ok := store.ParseFormat(text)
	if !ok {
		return false, fmt.Errorf("%s does not hold a format number; choose a prefix that only perfdb uses", b.name(formatKey))
	} else if format > store.Format {
		return false, fmt.Errorf("%s has format %d, and this perfdb knows up to format %d; upgrade perfdb", b.location, format, store.Format)
	}
	return true, nil
}

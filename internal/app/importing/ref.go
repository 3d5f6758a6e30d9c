package importing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perfdb/ingest"
	"perfdb/internal/text/lazy"
	"perfdb/internal/warehouse"
	"perfdb/internal/warehouse/store"
)

// ReadRef reads a file or folder that is given as a REF. A damaged file is an error,
// since a verdict on the rest could mislead. So, for a gate, is a file without a
// result that may be the folder's newest; for other commands that is a warning.
// A file that has grown since it was imported into stored, which may be nil, is cut after each stored run.
func ReadRef(ctx context.Context, path string, stored *store.Warehouse) (batch *Batch, warnings []string, err error) {
	var options ingest.Options
	if stored != nil {
		options.Stored = knownTo(stored)
	}
	batch = newBatch(ingest.ReadPaths([]string{path}, options), nil)
	for _, file := range batch.Files {
		if file.Refused || file.Err != nil && len(batch.Files) == 1 {
			return nil, nil, refError(file)
		}
	}
	for _, file := range batch.lostResults() {
		if warehouse.IsForGate(ctx) {
			return nil, nil, fmt.Errorf("%w\nit may be the newest result in %s, and a gate does not fall back to an "+
				"older one; mend it, move it away, or name the file to check", refError(file), path)
		}
		warnings = append(warnings, fmt.Sprintf("skipped %s, which may be the newest result: %v", file.Path, file.Err))
	}
	return batch, warnings, nil
}

func refError(file File) error {
	err := fmt.Errorf("read %s: %w", file.Path, file.Err)
	if errors.Is(err, ingest.ErrNeedsOption) {
		return errors.Join(err, errors.New("that is a flag of `perfdb import`, so import the file first"))
	}
	return err
}

// lostResults returns the files that gave no run, though each may hold one that is newer than all that were read.
func (b *Batch) lostResults() []File {
	var newest File
	var started time.Time
	extensions := map[string]bool{}
	stems := map[string]bool{} // monday.csv and monday.err belong to monday.json
	for _, file := range b.Files {
		for _, run := range file.Runs {
			extensions[extension(file.Path)] = true
			stems[stem(file.Path)] = true
			if at := run.Results[0].StartedAt; !at.Before(started) {
				newest, started = file, at
			}
		}
	}
	if newest.Path == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(b.Files), func(file File) bool {
		return file.Err == nil || stems[stem(file.Path)] ||
			!mayBeResult(file, extensions) || !follows(file, newest)
	})
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

var (
	// What lies beside results, unless the results themselves have such an extension.
	otherExtensions = strings.Fields(`.md .txt .log .out .err .html .xml .pdf .png .jpg .jpeg .svg
		.yaml .yml .toml .sh .py .ipynb`)
	// Names of what perfdb and the tools write beside a result.
	otherNames = lazy.MustCompile(`^(?i:readme|(baseline|inputs|outputs|phase_manifest|profile_export)\.json$|` +
		`server_metrics|gpu_telemetry|profile_export_(console|raw|aiperf_timeslices)|` +
		`mlperf_log_(detail|accuracy|trace))|(\.pytorch|_individual_responses)\.json$`)
)

// mayBeResult goes by a file's name, since its content said nothing. extensions are those of the folder's results.
func mayBeResult(file File, extensions map[string]bool) bool {
	if errors.Is(file.Err, ingest.ErrCompanion) || otherNames.MatchString(filepath.Base(file.Path)) {
		return false
	}
	info, err := os.Stat(file.Path)
	if err == nil && !info.Mode().IsRegular() { // such as a link to the newest run's folder
		return false
	}
	isEmpty := err == nil && info.Size() == 0
	kind := extension(file.Path)
	return isEmpty || file.Format != "" || extensions[kind] || !slices.Contains(otherExtensions, kind)
}

// A checkout or a download writes a folder's files within this time, in any order.
const copiedTogether = time.Minute

// follows reports whether a file may be newer than another: by its time or, if they were copied together, its name.
func follows(file, other File) bool {
	if file.Modified.IsZero() {
		return true
	}
	older := other.Modified.Sub(file.Modified)
	return older <= 0 || older < copiedTogether && file.Path > other.Path
}

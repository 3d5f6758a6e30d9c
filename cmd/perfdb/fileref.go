package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"perfdb/ingest"
	"perfdb/schema"
)

// readFileRef returns the rows of a file or folder that is given as a REF. A
// damaged file is an error, since a verdict on the rest could mislead.
func (e *environment) readFileRef(_ context.Context, path string) ([]schema.Result, error) {
	files := ingest.ReadPaths([]string{path}, ingest.Options{})
	var rows []schema.Result
	seen := map[string]bool{}
	for _, file := range files {
		if file.Err != nil && (len(files) == 1 || !isSkipped(file)) {
			return nil, fileRefError(file)
		}
		for _, note := range file.Notes {
			e.log.Notef("%s: %s", file.Path, note)
		}
		for _, run := range file.Runs {
			if runID := run.Results[0].RunID; !seen[runID] {
				seen[runID], rows = true, append(rows, run.Results...)
			}
		}
	}
	return rows, nil
}

func fileRefError(file ingest.File) error {
	err := fmt.Errorf("read %s: %w", file.Path, file.Err)
	if strings.Contains(file.Err.Error(), " --") {
		return errors.Join(err, errors.New("that is a flag of `perfdb import`, so import the file first"))
	}
	return err
}

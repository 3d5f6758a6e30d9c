package main

import (
	"context"

	"perfdb/internal/app/importing"
	"perfdb/schema"
)

// readFileRef returns the rows of a file or folder that is given as a REF.
func (e *environment) readFileRef(ctx context.Context, path string) ([]schema.Result, error) {
	batch, warnings, err := importing.ReadRef(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, file := range batch.Files {
		printNotes(e, file)
	}
	e.log.Warnings(warnings...)
	e.log.Warnings(batch.DateWarnings(e.now())...)
	var rows []schema.Result
	for _, run := range batch.Runs {
		rows = append(rows, run.Results...)
	}
	return rows, nil
}

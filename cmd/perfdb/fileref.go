package main

import (
	"context"
	"fmt"

	"perfdb/schema"
)

// readFileRef returns the rows of a file or folder that is given as a REF.
func (e *environment) readFileRef(_ context.Context, path string) ([]schema.Result, error) {
	return nil, fmt.Errorf("%s is in no format that perfdb reads", path)
}

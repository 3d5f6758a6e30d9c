package datasets

import (
	"embed"
	"io/fs"
)

//go:embed published/*.json
var published embed.FS

// Published holds results that others have published, a JSON file for each run.
// In each, "run" has the columns that all its rows share, among them the source
// in "tags", and "points" has the rest of each row.
func Published() fs.FS {
	files, _ := fs.Sub(published, "published") // the name is valid
	return files
}

package misread

import "perfdb/schema"

// These are functions, since a method of File would be a part of package ingest's API.

// PutOffPlain makes a reading with an *ingest.Options leave each of File.Runs, and of the ByPath
// beside them, nil until Load asks for it. Package ingest sets it.
var PutOffPlain func(options any)

// LoadWith gives a file the function that fills one of its runs.
func LoadWith(f *File, load func(run int)) { f.load = load }

// Load returns one of a file's runs. It is made from the rows with the
// options, and has what was changed in those since they were read.
func Load(f *File, run int) []schema.Result {
	if f.Runs[run] == nil {
		f.load(run)
	}
	return f.Runs[run]
}

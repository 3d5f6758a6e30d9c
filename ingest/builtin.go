package ingest

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"

	"perfdb/datasets"
	"perfdb/ingest/internal/record"
)

// Builtin returns the published results that come with perfdb, a File for each
// run. They have no dates, so none of them is ever the newest run.
func Builtin() []File {
	names, _ := fs.Glob(datasets.Published(), "*.json") // the pattern is valid
	files := make([]File, len(names))
	for i, name := range names {
		s := (&settings{}).newSource(record.Input{Path: record.Stem(name)})
		s.Err = s.readPublished(name)
		s.Format = "published"
		files[i] = s.finish()
	}
	return files
}

func (s *source) readPublished(name string) error {
	text, err := fs.ReadFile(datasets.Published(), name)
	if err != nil {
		return err
	}
	var published struct {
		Run    map[string]any
		Points []map[string]any
	}
	if err := json.Unmarshal(text, &published); err != nil {
		return err
	}
	for _, point := range published.Points {
		maps.Copy(point, published.Run)
	}
	rows, err := json.Marshal(published.Points)
	if err != nil {
		return err
	}
	return s.readJSON(bytes.NewReader(rows), 1)
}

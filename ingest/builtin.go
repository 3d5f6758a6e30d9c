package ingest

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"

	"perfdb/datasets"
)

// Builtin returns the published results that come with perfdb, a File for each
// run. They have no dates, so none of them is ever the newest run.
func Builtin() []File {
	names, _ := fs.Glob(datasets.Published(), "*.json") // the pattern is valid
	files := make([]File, len(names))
	for i, name := range names {
		d := &draft{path: stem(name)}
		if d.settings, d.err = (Options{}).check(); d.err == nil {
			d.err = d.readPublished(name)
		}
		d.format = "published"
		files[i] = d.finish()
	}
	return files
}

func (d *draft) readPublished(name string) error {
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
	return d.readJSON(bytes.NewReader(rows))
}

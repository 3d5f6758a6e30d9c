package ingest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"perfdb/ingest/internal/table"
	"perfdb/ingest/internal/tool"
	"perfdb/schema"
)

// dropCopies withdraws each file whose every row is also in a file of a better
// format, in the same folder or below it: a log beside its JSON, or a summary
// table above the results that it lists.
func dropCopies(sources []*source) {
	holders := map[string][]*source{} // by folder and figures
	for _, s := range sources {
		for _, figures := range s.figures() {
			for folder := filepath.Dir(s.Path); figures != ""; folder = filepath.Dir(folder) {
				holders[folder+figures] = append(holders[folder+figures], s)
				if folder == filepath.Dir(folder) {
					break
				}
			}
		}
	}
	for _, s := range sources {
		if original := s.originalAmong(holders); original != nil {
			s.Withdraw("it repeats %s", original.ShownPath())
		}
	}
}

func (s *source) originalAmong(holders map[string][]*source) (original *source) {
	rank := slices.Index(bestFirst, s.Format)
	for _, figures := range s.figures() {
		others := holders[filepath.Dir(s.Path)+figures]
		i := slices.IndexFunc(others, func(other *source) bool { return slices.Index(bestFirst, other.Format) < rank })
		if i < 0 {
			return nil
		}
		original = others[i]
	}
	return original
}

// bestFirst lists the formats in the order in which they are tried, but a sparse one after the logs.
var bestFirst = func() (names []string) {
	var sparse []string
	for _, format := range tool.JSONFormats {
		if format.Sparse {
			sparse = append(sparse, format.Name)
		} else {
			names = append(names, format.Name)
		}
	}
	names = append(names, table.ObjectFormat)
	for _, format := range tool.LogFormats {
		names = append(names, format.Name)
	}
	names = append(names, sparse...)
	names = append(names, table.MarkdownFormat)
	for _, format := range tool.TextFormats {
		names = append(names, format.Name)
	}
	return append(names, "CSV")
}()

// figures sums up each row to the two decimals that tools print, or as "" if
// it has too little to be told from another.
func (s *source) figures() []string {
	if s.IsRequestLog() {
		return nil
	}
	var all []string
	for _, run := range s.Runs {
		for i := range run.Rows {
			all = append(all, figuresOf(&run.Rows[i]))
		}
	}
	return all
}

func figuresOf(row *schema.Result) string {
	latency := cmp.Or(row.TTFTMean, row.E2EMean)
	switch {
	case row.RunID != "":
	case row.OutputTokS != nil && latency != nil:
		return fmt.Sprintf("\x00%.2f %.2f", *row.OutputTokS, *latency)
	case row.TotalTokS != nil && row.RequestPerS != nil:
		return fmt.Sprintf("\x00%.2f %.2f a second", *row.TotalTokS, *row.RequestPerS)
	}
	return ""
}

package misread

import (
	"maps"
	"slices"
	"strings"

	"perfdb/internal/setup"
	"perfdb/schema"
)

var workloadColumns = []string{"api", "dataset", "input_tokens", "output_tokens", "concurrency", "rate"}

// Carry gives the rows of a successor what the user had said of the stored
// run, with flags or with tag. They are those of File.Runs[run], with any options added.
func (m *Match) Carry(run int, rows []schema.Result) {
	old := &m.Rows[0]
	plain := &m.file.Runs[run][0]
	name := m.carriedName(rows[0].Name, plain.Name)
	for i := range rows {
		row := &rows[i]
		row.Name = name
		row.Tags = merged(row.Tags, old.Tags)
		row.Setup = setup.Carry(old.Setup, row.Setup)
		// Of two guesses the earlier import's is the better, since a copy only makes a file newer.
		if !old.StartedAt.IsZero() && !hasOwnDate(plain) && (hasOwnDate(old) || !hasOwnDate(row)) {
			row.StartedAt = old.StartedAt
			row.Origins = merged(row.Origins, map[string]string{"started_at": dateOrigin(old)})
		}
		if old.LaunchID != "" && !setup.HasImportedLaunchID(old) {
			row.LaunchID = old.LaunchID
		}
	}
	for _, name := range workloadColumns {
		column, _ := schema.Results.Column(name)
		value := m.statedForAll(column)
		for i := range rows {
			// What the file says of a row that the stored run did not have was never corrected.
			if value != nil && (column.Get(&m.file.Runs[run][i]) == nil || !m.isPartOf(run)) {
				_ = column.Set(&rows[i], value) // a column takes what it gave
			}
		}
	}
	for i := range rows {
		if old.Phase != "" && rows[i].Phase == schema.PhaseServe && m.allRowsHave(old.Phase) {
			rows[i].Phase = old.Phase
		}
		rows[i].Derive()
	}
}

func (m *Match) allRowsHave(phase string) bool {
	return !slices.ContainsFunc(m.Rows, func(row schema.Result) bool { return row.Phase != phase })
}

// carriedName keeps apart the successors that the file names, where one run has become several.
func (m *Match) carriedName(name, plain string) string {
	if m.hasGivenName() {
		return name
	}
	if variant, ok := strings.CutPrefix(plain, m.file.Names[0]+"/"); ok && !hasPart(m.Rows[0].Name, variant) {
		return m.Rows[0].Name + "/" + variant
	}
	differs := func(run int) bool { return m.file.Runs[run][0].Name != plain }
	if slices.ContainsFunc(m.Successors(), differs) {
		return m.Rows[0].Name + "/" + plain
	}
	return m.Rows[0].Name
}

func dateOrigin(row *schema.Result) string {
	if row.DateIsGuessed() {
		return schema.OriginFileTime
	}
	return setup.OriginUser
}

// statedForAll returns the value that the user gave a column of the workload, or nil: all
// the stored rows have it, and it is neither one of the file's numbers nor a measured mean.
func (m *Match) statedForAll(column schema.Column[schema.Result]) any {
	value := column.Get(&m.Rows[0])
	for i, l := range m.lines {
		if column.Get(&m.Rows[i]) != value {
			return nil
		}
		if l == nil || l.row == nil {
			continue
		}
		isRead := column.Get(l.row) != nil
		if isRead && (!m.Edited || m.wasOneForAll(column)) {
			return nil
		}
		if x, isNumber := asNumber(value); isNumber && (isMeanLength(&m.Rows[i], x) || m.wasMoved(x, column, i)) {
			return nil
		}
	}
	return value
}

// wasMoved reports whether today's reading has a number of a stored row's workload in more places than that row has.
func (m *Match) wasMoved(x float64, column schema.Column[schema.Result], i int) bool {
	elsewhere := func(row schema.Result) int {
		_ = column.Set(&row, nil) // any column takes NULL
		return len(slices.DeleteFunc(Numbers(&row), func(y float64) bool { return y != x }))
	}
	return elsewhere(*m.lines[i].row) > elsewhere(m.Rows[i])
}

func asNumber(value any) (float64, bool) {
	if count, ok := value.(int64); ok {
		return float64(count), true
	}
	x, ok := value.(float64)
	return x, ok
}

func merged(under, over map[string]string) map[string]string {
	if len(over) == 0 {
		return under
	}
	both := map[string]string{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

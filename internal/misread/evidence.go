package misread

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/setup"
	"perfdb/schema"
)

// evidence is what ties a stored run to a file, besides the figures that they share.
type evidence struct {
	name        bool // its name is one that the file gives
	time        bool // so is its date, to the millisecond
	distinctive bool // the figures are too many, or too exact, to be equal by chance
	reread      bool // the file's numbers lie in other places now, which two files of one kind would not show
	rewritten   bool // it came from the file's path at another time, as an earlier night of one job does
}

// sure is enough to take what differs for the user's correction.
func (e evidence) sure() bool {
	if e.rewritten {
		return e.distinctive && e.reread
	}
	return e.name && e.time || e.distinctive && (e.name || e.time || e.reread)
}

// Compare ranks two files that one stored run matches.
func (m *Match) Compare(other *Match) int {
	return cmp.Or(cmp.Compare(m.strength(), other.strength()), cmp.Compare(m.likeness(), other.likeness()))
}

func (m *Match) likeness() (shared int) {
	for i, l := range m.lines {
		if l != nil {
			shared += l.likeness(&m.Rows[i])
		}
	}
	return shared
}

func (m *Match) strength() int {
	e := m.evidence()
	return len(slices.DeleteFunc([]bool{e.name, e.time, e.distinctive}, func(holds bool) bool { return !holds }))
}

func (m *Match) isOneMeasurement() bool {
	e := m.evidence()
	isWhole := !slices.ContainsFunc(m.Successors(), m.isPartOf)
	// Files that were written together share their time.
	timeSuffices := e.time && (m.Rows[0].SourcePath != "" || m.everyRow(inSamePlaces) && isWhole)
	switch {
	case !e.name && !e.distinctive && !timeSuffices && !e.rewritten, !e.name && m.differsOnlyInName():
		return false
	case !isWhole && (e.rewritten || !e.distinctive && !e.time): // another file may well share a row
		return false
	case !e.distinctive && !m.everyRow(hasNoRival):
		return false
	}
	for i, l := range m.lines {
		if l != nil && l.row != nil && m.contradicts(&m.Rows[i], l, e) {
			return false
		}
	}
	return true
}

func (m *Match) isPartOf(run int) bool { return m.Covered(run) < len(m.file.Runs[run]) }

// everyRow asks of each stored row that is still read, beside today's reading of it.
func (m *Match) everyRow(holds func(old, now *schema.Result) bool) bool {
	for i, l := range m.lines {
		if l != nil && l.row != nil && !holds(&m.Rows[i], l.row) {
			return false
		}
	}
	return true
}

// differsOnlyInName reports whether the file gives another name to rows that it reads as they are stored.
// The user may have renamed the stored run, but if its rows were the same too, so would its id be.
func (m *Match) differsOnlyInName() bool {
	successors := m.Successors()
	alike := len(successors) > 0 && m.everyRow(func(old, now *schema.Result) bool {
		return !m.file.IsDefaultName(now.Name) && inSamePlaces(old, now) && old.WorkloadID == now.WorkloadID
	})
	return alike && (!m.Edited || len(successors) == 1 && len(m.Rows) == len(m.file.Runs[successors[0]]))
}

func (m *Match) evidence() evidence {
	head := &m.Rows[0]
	// The runs of an undated file are a microsecond apart.
	sameFileTime := head.DateIsGuessed() && head.StartedAt.Sub(m.file.Modified).Abs() < time.Millisecond
	e := evidence{name: m.hasGivenName(), time: sameFileTime}
	for _, l := range m.lines {
		if l != nil && l.row != nil && hasOwnDate(l.row) && l.row.StartedAt.Equal(head.StartedAt) {
			e.time = e.time || !head.StartedAt.Equal(head.StartedAt.Truncate(time.Minute))
		}
	}
	e.rewritten = head.SourcePath != "" && !e.time
	distinct := numberSet{}
	digits := 0
	for i := range m.Rows {
		for _, f := range figuresOf(&m.Rows[i]) {
			if x := f.spellings[0]; !distinct[x] {
				distinct[x] = true
				digits += significantDigits(x)
			}
		}
	}
	e.distinctive = len(distinct) >= 2 || digits >= 4
	e.reread = !m.everyRow(func(old, now *schema.Result) bool {
		keys, today := slices.Sorted(maps.Keys(extraOf(old))), slices.Sorted(maps.Keys(extraOf(now)))
		return inSamePlaces(old, now) && slices.Equal(keys, today)
	})
	return e
}

func significantDigits(x number) int {
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(float64(x), 'e', -1, 32), "e")
	return len(strings.Replace(mantissa, ".", "", 1))
}

// hasGivenName reports whether the stored run's name came from the file, and not from the user.
func (m *Match) hasGivenName() bool {
	name := m.Rows[0].Name
	return m.file.IsDefaultName(name) || slices.ContainsFunc(m.lines, func(l *line) bool {
		return l != nil && hasPart(l.label, name)
	})
}

// IsDefaultName reports whether a name is the file's own, with or without folders before it and a variant after it.
func (f *File) IsDefaultName(name string) bool {
	return slices.ContainsFunc(f.Names, func(own string) bool { return hasPart(name, own) })
}

func hasPart(name, part string) bool { return strings.Contains("/"+name+"/", "/"+part+"/") }

func hasOwnDate(row *schema.Result) bool { return !row.StartedAt.IsZero() && !row.DateIsGuessed() }

// contradicts reports whether a stored row says what the file's line rules out.
func (m *Match) contradicts(old *schema.Result, l *line, e evidence) bool {
	now := l.row
	corrected := m.Edited && e.sure()
	// A tool's file may have been read as a plain table, but a table that quotes its figures is no misreading.
	wasTable := old.Source == "table" && (e.name || e.time || m.Edited || !inSamePlaces(old, now))
	switch {
	case old.Source != now.Source && !wasTable:
		return true
	case hasOwnDate(old) && hasOwnDate(now) && !old.StartedAt.Equal(now.StartedAt) && !m.wasJoined(l, e):
		return true
	}
	for _, change := range setup.Changes(old, now) {
		if change.From != "" && change.To != "" && !m.explains(change, old, l, e) && !corrected {
			return true
		}
	}
	oldExtra := extraOf(old)
	for key, value := range extraOf(now) {
		if !sameMember(oldExtra[key], value) {
			return true
		}
	}
	return false
}

// A sweep takes no longer.
const longestRun = 7 * 24 * time.Hour

// wasJoined reports whether the stored run may be one of a tool's results that are now one run, dated by the first.
func (m *Match) wasJoined(l *line, e evidence) bool {
	apart := m.Rows[0].StartedAt.Sub(l.row.StartedAt).Abs()
	return e.distinctive && l.row.Source != "table" && len(m.Rows) < len(m.file.Runs[l.run]) && apart < longestRun
}

// explains reports whether a value can differ between two readings of one line that nobody has corrected.
func (m *Match) explains(change setup.Change, old *schema.Result, l *line, e evidence) bool {
	column := change.Key.Column
	was, err := strconv.ParseFloat(change.From, 64)
	switch {
	case column.Group == "Run" && column.Name != "tags", column.Name == "launch_id", column.Name == "phase":
		return true
	case setup.Agree(column.Name, change.From, change.To):
		return true
	case column.Group == "Setup" && old.Origins[column.Name] != "": // a flag gave it, or a rule
		return e.sure()
	case column.Name == "model":
		return e.reread && strings.Contains(change.From, change.To)
	case err == nil && column.Kind != schema.Map && l.numbers[number(was)]: // it was read into the wrong column
		return true
	case column.Group != "Workload" || column.Kind == schema.Map:
		return false
	case err == nil && strings.HasSuffix(column.Name, "_tokens"):
		is, _ := strconv.ParseFloat(change.To, 64)
		if e.time && math.Abs(was-is) <= 0.05*is || isMeanLength(old, was) {
			return true
		}
	}
	// A flag may have stood in for what was not read then.
	return m.wasOneForAll(column) || e.reread && e.distinctive
}

func isMeanLength(row *schema.Result, length float64) bool {
	return slices.ContainsFunc([]*float64{row.MeanInputTokens, row.MeanOutputTokens}, func(mean *float64) bool {
		return mean != nil && math.Round(*mean) == length
	})
}

// wasOneForAll reports whether the stored run has one value, as from a flag, where the file has several.
func (m *Match) wasOneForAll(column schema.Column[schema.Result]) bool {
	stored, read := map[any]bool{}, map[any]bool{}
	for i, l := range m.lines {
		if l != nil && l.row != nil {
			stored[column.Get(&m.Rows[i])] = true
			read[column.Get(l.row)] = true
		}
	}
	return len(stored) == 1 && len(read) > 1
}

// sameMember compares plain members of extra, where both have them.
func sameMember(a, b any) bool {
	switch a := a.(type) {
	case float64:
		other, isNumber := b.(float64)
		return !isNumber || a == other
	case string:
		other, isText := b.(string)
		return !isText || a == other
	}
	return true
}

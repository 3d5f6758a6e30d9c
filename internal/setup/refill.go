package setup

import (
	"cmp"
	"slices"

	"perfdb/schema"
)

// This file keeps what is known of an imported run when its file is read again.

// Gaps says what a second import adds to a stored row, and what it would have to overwrite. plain is
// the row as its file tells it, and given is the same with the options. If the row was stored without its
// path, an earlier perfdb read it, and what today's reads of the file fills its gaps too.
func Gaps(stored, plain, given *schema.Result) (fill, leave []Change) {
	otherLaunch := stored.LaunchCmd != "" && given.LaunchCmd != "" && stored.LaunchCmd != given.LaunchCmd
	readToday := stored.SourcePath == "" && stored.Source != schema.SourcePerfdb
	for _, change := range Changes(stored, given) {
		column := change.Key.Column.Name
		origin := given.Origins[column]
		fromOption := change.To != textOf(change.Key, plain)
		switch {
		case change.To == "" || !fromOption && !readToday || isDerived(column, origin):
		case change.From != "" && given.DateIsGuessed() && column == "started_at":
		case otherLaunch && column != "launch_cmd" && isFromLaunch(origin):
		case stored.Source == schema.SourcePerfdb && change.Key.Column.Group == "Workload":
		case change.From == "" || isGuess(change, stored) || fromOption && change.From == textOf(change.Key, plain):
			fill = append(fill, change)
		case fromOption && (column == "launch_cmd" || !Agree(column, change.From, change.To)):
			leave = append(leave, change)
		}
	}
	if readToday && len(given.Warnings) > len(stored.Warnings) {
		key, _ := schema.ParseKey("warnings")
		fill = append(fill, Change{key, textOf(key, stored), textOf(key, given)})
	}
	return fill, leave
}

func isGuess(change Change, stored *schema.Result) bool {
	switch column := change.Key.Column.Name; column {
	case "started_at":
		return stored.DateIsGuessed()
	case "launch_id":
		return HasImportedLaunchID(stored)
	default:
		return isDerived(column, stored.Origins[column]) || stored.Origins[column] == originDefault
	}
}

func isFromLaunch(origin string) bool {
	return slices.Contains([]string{
		originLaunch, originSetupFrom, originDefault, originImageTag, originRanks, originFleet, originReserved,
	}, origin)
}

// HasImportedLaunchID reports whether nobody has said which launch a row is of.
func HasImportedLaunchID(row *schema.Result) bool { return row.LaunchID == ImportedLaunchID(row) }

// Carry returns today's reading of a setup with what the user had said of an earlier reading. What
// that took from the file is left behind, since it may be the very mistake.
func Carry(old, read schema.Setup) schema.Setup {
	typed := forget(old, func(_, origin string) bool { return origin != OriginUser })
	launched := forget(old, func(_, origin string) bool { return !isFromLaunch(origin) })
	// These can be given, and have no origin.
	unmarked := schema.Setup{Engine: old.Engine, EngineVersion: old.EngineVersion}
	carried := Merge(typed, forget(read, isDerived), launched, unmarked)
	carried.Flags, carried.Env = overlay(read.Flags, old.Flags), overlay(read.Env, old.Env)
	if isFromLaunch(old.Origins["flags"]) { // a sweep's flags come after those of its command
		carried.Flags = overlay(old.Flags, read.Flags)
	}
	carried.Origins = withEntry(carried.Origins, "started_at", read.Origins["started_at"])
	rules := cmp.Or(read.Origins["config_id"], old.Origins["config_id"])
	carried.Origins = withEntry(carried.Origins, "config_id", rules)
	return derive(carried)
}

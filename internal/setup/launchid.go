package setup

import (
	"strings"

	"perfdb/schema"
)

// LaunchID names one life of a server, or is "" where its start is unknown. It
// prefers /metrics, which gives one id from any client machine.
func LaunchID(stated Stated, o Observed) string {
	given, _ := stated.launch() // Combine warns of a command that cannot be read
	switch typed := strings.TrimSpace(stated.LaunchID); {
	case typed != "":
		return typed
	case o.Started > 0:
		return schema.HashID("metrics", o.Started, o.Server.Model)
	case o.Life != "":
		return schema.HashID("process", o.Life)
	case given != nil && given.started != "":
		return schema.HashID("container", given.started, given.Text)
	case o.Seed != "":
		return schema.HashID("seed", o.Seed, o.Server.Model, o.Server.EngineVersion, o.Settings)
	}
	return ""
}

// EndpointLaunchID stands in where a server's start is unknown: runs with one
// URL, name and setup count as one launch.
func EndpointLaunchID(url, name string, setup schema.Setup) string {
	return schema.HashID(url, name, setup.SetupID)
}

// ImportedLaunchID stands in where a file names no launch: each row counts as its own.
func ImportedLaunchID(row *schema.Result) string {
	return schema.HashID(row.RunID, row.Point, row.Repeat)
}

// ImportedPartID is the id of the rows from one to another, once they are cut from an imported run.
func ImportedPartID(first, last *schema.Result) string {
	return schema.HashID("part", first.SourceRow, last.SourceRow)
}

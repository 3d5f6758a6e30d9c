// Package sql holds the SQL that package query runs. The files at the top are
// Go templates; those in queries/ are the named queries, in plain SQL, and
// each has one in queries/empty/ that says why it has no rows.
package sql

import "embed"

// Files holds every .sql file.
//
//go:embed *.sql queries
var Files embed.FS

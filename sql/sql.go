// Package sql holds the SQL that package query runs. The files at the top are
// Go templates; those in queries/ are the named queries, in plain SQL.
package sql

import "embed"

// Files holds every .sql file.
//
//go:embed *.sql queries/*.sql
var Files embed.FS

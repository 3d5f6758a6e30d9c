package query

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	sqlfiles "perfdb/sql"
)

// A Named is a query that ships with perfdb.
type Named struct {
	Name    string
	Summary string
	Params  map[string]string // what each $name in SQL means
	SQL     string
	// Optional has the parameters that may be left out, and what each means.
	Optional map[string]string
	// WhyEmpty is SQL for one sentence, which explains an answer without rows. It may use any of the parameters.
	WhyEmpty string
}

// NamedQueries lists them in order of name.
func NamedQueries() []Named {
	paths, _ := fs.Glob(sqlfiles.Files, "queries/*.sql") // the pattern is a constant
	queries := make([]Named, len(paths))
	for i, file := range paths {
		name := path.Base(file)
		queries[i] = parseNamed(strings.TrimSuffix(name, ".sql"), embedded(file))
		queries[i].WhyEmpty = embedded("queries/empty/" + name)
	}
	return queries
}

func embedded(file string) string {
	text, err := sqlfiles.Files.ReadFile(file)
	if err != nil {
		panic(fmt.Sprintf("query: %v", err))
	}
	return string(text)
}

// A file opens with its summary, then a line "-- $name: meaning" for each parameter,
// and "-- [name]: meaning" for each that is optional.
func parseNamed(name, text string) Named {
	first, rest, _ := strings.Cut(text, "\n")
	named := Named{Name: name, Summary: strings.TrimPrefix(first, "-- "), Params: map[string]string{}, SQL: text}
	named.Optional = map[string]string{}
	for line := range strings.Lines(rest) {
		if declaration, ok := strings.CutPrefix(strings.TrimSpace(line), "-- ["); ok {
			param, meaning, _ := strings.Cut(declaration, "]: ")
			named.Optional[param] = meaning
		}
		if declaration, ok := strings.CutPrefix(strings.TrimSpace(line), "-- $"); ok {
			param, meaning, _ := strings.Cut(declaration, ": ")
			named.Params[param] = meaning
		}
	}
	return named
}

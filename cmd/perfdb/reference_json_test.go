package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	"perfdb/internal/app/bisecting"
	"perfdb/internal/app/keeping"
	"perfdb/internal/app/tuning"
	"perfdb/internal/judge"
	"perfdb/internal/judge/fidelity"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/test/source"
	"perfdb/schema"
)

// jsonSections names the sections of json.md that describe a type: what a command
// marshals, and what several share. Any other type's keys stand where it is used.
var jsonSections = map[reflect.Type]string{
	reflect.TypeFor[judge.Comparison]():   "compare",
	reflect.TypeFor[judge.Capacity]():     "capacity",
	reflect.TypeFor[judge.Baseline]():     "baseline",
	reflect.TypeFor[judge.Check]():        "check",
	reflect.TypeFor[judge.Status]():       "status",
	reflect.TypeFor[judge.History]():      "history",
	reflect.TypeFor[tuner.Result]():       "tune",
	reflect.TypeFor[tuning.Forecast]():    "tune --dry-run",
	reflect.TypeFor[bisecting.Result]():   "bisect",
	reflect.TypeFor[bisecting.Forecast](): "bisect --dry-run",
	reflect.TypeFor[keeping.Change]():     "tag --dry-run",
	reflect.TypeFor[judge.Estimate]():     "Estimate",
	reflect.TypeFor[judge.Difference]():   "Difference",
	reflect.TypeFor[judge.Onset]():        "Onset",
	reflect.TypeFor[judge.Subject]():      "Subject",
	reflect.TypeFor[judge.Change]():       "Change",
	reflect.TypeFor[judge.Fidelity]():     "Fidelity",
	reflect.TypeFor[fidelity.Part]():      "Part",
	reflect.TypeFor[fidelity.Distance]():  "Distance",
	reflect.TypeFor[tuner.Named]():        "Named setup",
	reflect.TypeFor[bisecting.Stretch]():  "Stretch",
}

// columns.md describes these.
var columnLinks = map[reflect.Type]string{
	reflect.TypeFor[schema.Workload](): "[Workload](columns.md#workload)",
	reflect.TypeFor[schema.Setup]():    "[Setup](columns.md#setup)",
	reflect.TypeFor[schema.Answers]():  "the `probe_` [columns](columns.md)",
}

func jsonFuncs(t *testing.T, module *source.Module) template.FuncMap {
	return template.FuncMap{
		"keys": func(section string) (string, error) {
			for structure, title := range jsonSections {
				if title == section {
					rows, err := keyRows(module, structure, "")
					return tableHead("Key", "Type", "Meaning") + strings.TrimSpace(rows), err
				}
			}
			return "", fmt.Errorf("jsonSections has no %q", section)
		},
		"printed": func(command, rows string) (string, error) { return printedKeys(t, command, rows) },
	}
}

// keyRows describes each key of a struct by the comment of its field.
func keyRows(module *source.Module, structure reflect.Type, prefix string) (string, error) {
	comments, err := module.FieldComments(strings.TrimPrefix(structure.PkgPath(), "perfdb/"), structure.Name())
	if err != nil {
		return "", err
	}
	var rows strings.Builder
	for field := range structure.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		kind, inner, path := jsonType(field.Type)
		switch {
		case !field.IsExported() || key == "-":
			continue
		case field.Anonymous && inner == nil:
			rows.WriteString(tableRow("`"+prefix+"…`", "", "the keys of "+kind))
		case field.Anonymous:
			path = prefix
		case comments[field.Name] == "":
			return "", fmt.Errorf("%s.%s needs a comment, which json.md gives as its key's meaning", structure, field.Name)
		default:
			if options != "" {
				kind += ", optional"
			} else if field.Type.Kind() == reflect.Pointer {
				kind += " or null"
			}
			rows.WriteString(tableRow("`"+prefix+key+"`", kind, keyMeaning(structure, field.Name, comments[field.Name])))
			path = prefix + key + path + "."
		}
		if inner != nil {
			nested, err := keyRows(module, inner, path)
			if err != nil {
				return "", err
			}
			rows.WriteString(nested)
		}
	}
	return rows.String(), nil
}

// jsonType names a type. For a struct with no section of its own, it also returns the struct and the way to it.
func jsonType(goType reflect.Type) (name string, inner reflect.Type, path string) {
	if title, ok := jsonSections[goType]; ok {
		return fmt.Sprintf("[%s](#%s)", title, strings.ReplaceAll(strings.ToLower(title), " ", "-")), nil, ""
	}
	if link, ok := columnLinks[goType]; ok {
		return link, nil, ""
	}
	if goType == reflect.TypeFor[time.Time]() {
		return "time", nil, ""
	}
	switch goType.Kind() {
	case reflect.Pointer:
		return jsonType(goType.Elem())
	case reflect.Slice:
		name, inner, path = jsonType(goType.Elem())
		return "array of " + name, inner, "[]" + path
	case reflect.Map:
		name, inner, path = jsonType(goType.Elem())
		return "map of " + name, inner, ".*" + path
	case reflect.Struct:
		return "object", goType, ""
	case reflect.Bool:
		return "boolean", nil, ""
	case reflect.Float64:
		return "number", nil, ""
	case reflect.Int, reflect.Int64:
		return "integer", nil, ""
	}
	return goType.Kind().String(), nil, ""
}

var goName = regexp.MustCompile(`\b(nil|[A-Z][a-z]\w*)\b`)

// keyMeaning turns a comment on a field into one on its key.
func keyMeaning(structure reflect.Type, name, comment string) string {
	opening := regexp.MustCompile("^" + name + " (is |says that |means that |says )?")
	comment = opening.ReplaceAllString(comment, "")
	return goName.ReplaceAllStringFunc(markCode(strings.TrimSuffix(comment, ".")), func(word string) string {
		field, _ := structure.FieldByName(word)
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case word == "nil":
			return "null"
		case key == "" || key == "-":
			return word
		}
		return "`" + key + "`"
	})
}

var firstCell = regexp.MustCompile("(?m)^\\| (`.*?`) \\|")

// printedKeys serves a command that writes plain rows, and no struct. It runs
// the command, and returns the template's table if that has exactly its keys.
func printedKeys(t *testing.T, command, rows string) (string, error) {
	rows = strings.ReplaceAll(strings.TrimSpace(rows), `"`, "`") // a template's raw string cannot hold a backtick
	var described []string
	for _, cell := range firstCell.FindAllStringSubmatch(rows, -1) {
		described = append(described, strings.Split(strings.ReplaceAll(cell[1], "`", ""), ", ")...)
	}
	slices.Sort(described)

	dir := t.TempDir()
	var stdout, stderr bytes.Buffer
	sys := system{stdout: &stdout, stderr: &stderr, getenv: func(string) string { return "" }, now: time.Now}
	run := func(line string) {
		stdout.Reset()
		execute(t.Context(), append(strings.Fields(strings.ReplaceAll(line, "$DIR", dir)), "--db", dir+"/db", "--json"), sys)
	}
	if command == "list" || command == "verify" || strings.HasPrefix(command, "push") {
		if err := os.WriteFile(dir+"/a.csv", []byte("concurrency,output_tok_s\n8,100\n"), 0o666); err != nil {
			return "", err
		}
		run("import $DIR/a.csv")
	}
	if command == "verify" { // it needs something to find
		files, _ := filepath.Glob(dir + "/db/results/*.parquet")
		for _, file := range files {
			if err := os.Truncate(file, 0); err != nil {
				return "", err
			}
		}
	}
	run(command)
	var objects []map[string]any
	if err := json.Unmarshal(stdout.Bytes(), &objects); err != nil || len(objects) == 0 {
		return "", fmt.Errorf("perfdb %s printed no object: %s%s", command, &stdout, &stderr)
	}
	if command == "list" {
		maps.DeleteFunc(objects[0], func(key string, _ any) bool {
			column, ok := schema.Results.Column(key)
			return ok && (column.Group == "Run" || column.Group == "Setup")
		})
	}
	if printed := slices.Sorted(maps.Keys(objects[0])); !slices.Equal(printed, described) {
		return "", fmt.Errorf("perfdb %s prints the keys %v, and the template describes %v", command, printed, described)
	}
	return tableHead("Key", "Type", "Meaning") + rows, nil
}

package query

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"perfdb/internal/warehouse/store"

	"github.com/duckdb/duckdb-go/v2"
)

// Confined runs one SELECT for someone who may read the warehouse and do
// nothing else, and returns at most limit rows. It takes the DB's access to
// other files away for good, so it must be the DB's last query.
func (db *DB) Confined(ctx context.Context, text string, limit int) (*Rows, error) {
	if db.trino != nil {
		return nil, errors.New("a query cannot be confined on a Trino cluster")
	}
	if err := db.start(ctx); err != nil {
		return nil, err
	} else if err := db.requireSelect(ctx, text); err != nil {
		return nil, err
	} else if err := db.confine(ctx); err != nil {
		return nil, err
	}
	// The driver gathers a whole answer before its first row, so the limit goes into the SQL.
	rows, err := db.SQL(ctx, fmt.Sprintf("FROM query(%s) LIMIT %d", quote(text), limit), nil)
	if failure, ok := errors.AsType[*duckdb.Error](err); ok {
		failure.Msg, _, _ = strings.Cut(failure.Msg, "\n\nLINE ") // which would quote the wrapper
		return nil, failure
	}
	return rows, err
}

func (db *DB) confine(ctx context.Context) error {
	if err := db.needResults(ctx); err != nil {
		return err
	}
	if err := db.keepFooters(ctx, false); err != nil {
		return err
	}
	var folders, files []string
	for _, table := range store.DetailTables {
		folder := filepath.Join(db.warehouse.Dir(), table) + "/"
		folders = append(folders, quote(folder), quotePath(folder)) // DuckDB checks the pattern too
	}
	if db.pack != nil {
		files = append(files, quote(descriptorPath(db.pack)))
	}
	// A spill folder would be open to the query too, and would lift the limit on memory.
	_, err := db.conn.ExecContext(ctx, fmt.Sprintf(`SET temp_directory = ''; SET autoload_known_extensions = false;
		SET allowed_directories = [%s]; SET allowed_paths = [%s];
		SET enable_external_access = false; SET lock_configuration = true`, strings.Join(folders, ", "), strings.Join(files, ", ")))
	return err
}

var errNotSelect = errors.New("only one SELECT can run here; perfdb sql runs any statement")

// requireSelect looks at the syntax tree, since a folder that can be read can be
// written, and DuckDB does some of a statement's work as it prepares it.
func (db *DB) requireSelect(ctx context.Context, text string) error {
	trees, err := column[[]byte](ctx, db, "SELECT json_serialize_sql(?::VARCHAR)::VARCHAR", text)
	if err != nil {
		return err
	}
	var parsed struct {
		ErrorType    string `json:"error_type"`
		ErrorMessage string `json:"error_message"`
		Position     string `json:"position"` // in bytes
		Statements   []any  `json:"statements"`
	}
	switch err := json.Unmarshal(trees[0], &parsed); {
	case err != nil:
		return fmt.Errorf("read the statement: %w", err)
	case parsed.ErrorType == "parser":
		return errors.New(parsed.ErrorMessage + pointAt(text, parsed.Position))
	case len(parsed.Statements) != 1:
		return errNotSelect
	}
	return requireReading(parsed.Statements)
}

// pointAt quotes the line of a text that has a position, with a mark below it. It is "" for no position.
func pointAt(text, position string) string {
	at, err := strconv.Atoi(position)
	if err != nil || at < 0 || at > len(text) {
		return ""
	}
	before := strings.Split(text[:at], "\n")
	line := strings.Split(text, "\n")[len(before)-1]
	column := utf8.RuneCountInString(before[len(before)-1])
	line = strings.TrimRight(strings.ReplaceAll(line, "\t", " "), "\r")
	return fmt.Sprintf(", in line %d at column %d:\n%s\n%s^", len(before), column+1, line, strings.Repeat(" ", column))
}

var (
	// A WITH clause may also hold INSERT, UPDATE, DELETE and COPY.
	readingNodes = []string{"SELECT_NODE", "SET_OPERATION_NODE", "CTE_NODE", "RECURSIVE_CTE_NODE"}
	// Others open files, run text as SQL, change settings or write logs.
	readingTableFunctions = []string{
		"compare", "range", "generate_series", "unnest", "json_each", "json_tree",
		"duckdb_tables", "duckdb_views", "duckdb_columns", "duckdb_functions", "duckdb_keywords", "duckdb_types",
	}
)

func requireReading(tree any) error {
	children, _ := tree.([]any)
	if node, ok := tree.(map[string]any); ok {
		kind, _ := node["type"].(string)
		switch call := functionName(node["function"]); {
		case strings.HasSuffix(kind, "_NODE") && !slices.Contains(readingNodes, kind),
			functionName(node) == "json_serialize_plan": // prepares any statement
			return errNotSelect
		case node["class"] == "PARAMETER":
			return fmt.Errorf("$%v has no value here; write one in its place, or use perfdb sql --param", node["identifier"])
		case kind == "TABLE_FUNCTION" && !slices.Contains(readingTableFunctions, call):
			return fmt.Errorf("the table function %s cannot run here, where only the warehouse's tables are read; perfdb sql has it", call)
		}
		for _, child := range node {
			children = append(children, child)
		}
	}
	for _, child := range children {
		if err := requireReading(child); err != nil {
			return err
		}
	}
	return nil
}

func functionName(tree any) string {
	node, _ := tree.(map[string]any)
	name, _ := node["function_name"].(string)
	return strings.ToLower(name)
}

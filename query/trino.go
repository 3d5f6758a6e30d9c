package query

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// Where DDL puts the tables, and a Trino URL looks for them, unless told otherwise.
const (
	defaultCatalog = "hive"
	defaultSchema  = "perfdb"
)

// trinoConfig reads the driver's own form of URL, and fills in perfdb's defaults.
func trinoConfig(address string) (*trino.Config, error) {
	server, err := url.Parse(address)
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Host == "" {
		return nil, errors.New("write Trino's URL as http://HOST:8080, or https://USER:PASSWORD@HOST/CATALOG/SCHEMA")
	}
	if server.User == nil && !server.Query().Has("accessToken") {
		server.User = url.User("perfdb")
	}
	server.Path = strings.TrimRight(server.Path, "/")
	config, err := trino.ParseDSN(server.String())
	if err != nil {
		return nil, err
	}
	config.Catalog, config.Schema = cmp.Or(config.Catalog, defaultCatalog), cmp.Or(config.Schema, defaultSchema)
	config.Source, config.TimeZone = "perfdb", cmp.Or(config.TimeZone, "UTC")
	config.DisableExplicitPrepare = true // which would carry the statement in a header of limited size
	config.RequestRetryTimeout = cmp.Or(config.RequestRetryTimeout, new(10*time.Second))
	if config.SessionProperties == nil {
		// Hive would round times to milliseconds.
		config.SessionProperties = map[string]string{config.Catalog + ".timestamp_precision": "MICROSECONDS"}
	}
	return config, nil
}

// askTrino is despiteDamage for a DB that reads a cluster.
func (db *DB) askTrino(ctx context.Context, query func() error) error {
	if db.conn == nil {
		connector, err := trino.NewConnector(db.trino)
		if err != nil {
			return err
		}
		db.pool = sql.OpenDB(connector)
		if db.conn, err = db.pool.Conn(ctx); err != nil {
			return errors.Join(err, db.pool.Close())
		}
	}
	return db.explainTrino(query())
}

func (db *DB) trinoName() string {
	server, _ := url.Parse(db.trino.ServerURI) // trinoConfig built it from a parsed URL
	return "Trino at " + server.Host
}

func (db *DB) explainTrino(err error) error {
	if err == nil || db.trino == nil {
		return err
	}
	if refusal, ok := errors.AsType[*trino.ErrTrino](err); ok {
		hint := ""
		switch {
		case refusal.ErrorName == "SYNTAX_ERROR" || refusal.ErrorName == "FUNCTION_NOT_FOUND":
			hint = "; with --trino, the SQL is Trino's"
		case strings.HasPrefix(refusal.Message, "Key not present in map"):
			hint = "; element_at(map, key) gives NULL instead"
		case refusal.ErrorName == "COLUMN_NOT_FOUND": // read as NULL, it could hide what fails a gate
			hint = "; if the tables are from an earlier perfdb, define them again with perfdb ddl"
		case refusal.ErrorName == "TABLE_NOT_FOUND" && strings.Contains(refusal.Message, "."+schema.Probes.Name+"'"):
			hint = "; it holds the rows of the fidelity probe, so define the tables again with perfdb ddl"
		case missingTable.MatchString(refusal.ErrorName + " " + refusal.Message):
			hint = "; perfdb ddl prints the tables, and the URL may end in /CATALOG/SCHEMA"
		}
		return fmt.Errorf("%s: %s%s", db.trinoName(), refusal.Message, hint)
	}
	if unreached, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s does not answer: %w", db.trinoName(), unreached.Err)
	}
	return fmt.Errorf("%s: %w", db.trinoName(), err)
}

var (
	missingTable = lazy.MustCompile(`^(CATALOG|SCHEMA|TABLE)_NOT_FOUND|timestamp_precision`)
	// Text, a quoted name, a comment, a parameter, or any other one character.
	sqlToken = lazy.MustCompile(`(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$\w+|.`)
)

// A trinoStatement is what Trino takes at a time: no semicolon, and ? for each parameter.
type trinoStatement struct {
	text string
	args []any
}

func splitStatements(text string, params map[string]string) ([]trinoStatement, error) {
	var statements []trinoStatement
	var current strings.Builder
	var args []any
	empty := true
	for _, token := range append(sqlToken.FindAllString(text, -1), ";") {
		if token == ";" {
			if !empty {
				statements = append(statements, trinoStatement{current.String(), args})
			}
			current.Reset()
			args, empty = nil, true
			continue
		}
		if name, isParam := strings.CutPrefix(token, "$"); isParam && name != "" {
			value, given := params[name]
			if !given {
				return nil, fmt.Errorf("the SQL's parameter %s has no value", token)
			}
			token, args = "?", append(args, value)
		}
		current.WriteString(token)
		empty = empty && (strings.TrimSpace(token) == "" || strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*"))
	}
	if len(statements) == 0 {
		return nil, errors.New("the SQL holds no statement")
	}
	return statements, nil
}

// trinoSQL is SQL for a DB that reads a cluster.
func (db *DB) trinoSQL(ctx context.Context, text string, params map[string]string) (*Rows, error) {
	if usesDuckDBDefinitions(text) {
		copied, err := db.resultsCopy(ctx)
		if err != nil {
			return nil, err
		}
		return copied.SQL(ctx, text, params)
	}
	statements, err := splitStatements(text, params)
	if err != nil {
		return nil, err
	}
	rows := &Rows{explain: db.explainTrino}
	err = db.askTrino(ctx, func() (err error) {
		last := statements[len(statements)-1]
		for _, statement := range statements[:len(statements)-1] {
			if _, err := db.conn.ExecContext(ctx, statement.text, statement.args...); err != nil {
				return err
			}
		}
		if rows.cursor, err = db.conn.QueryContext(ctx, last.text, last.args...); err != nil { //nolint:rowserrcheck // Rows.Close does
			return err
		}
		if rows.describe(); rows.err != nil {
			_ = rows.cursor.Close() // it has failed already
		}
		return rows.err
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

func plainRow(row trino.Row) map[string]any {
	fields := make(map[string]any, row.Len())
	for i := range row.Len() {
		fields[row.Name(i)] = plainValue(row.Value(i), "")
	}
	return fields
}

package sqlprompt

import (
	"cmp"
	"context"
	"io"
	"strings"

	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/text/lazy"
)

// A reader gathers lines into statements, and answers the commands that people bring from other SQL shells.
type reader struct {
	prompt    func(prompt string) (line string, err error)
	log       *render.Output
	explained bool // that a statement waits for its end
}

// next returns io.EOF where the user leaves.
func (r *reader) next(ctx context.Context) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		for err == nil && !isComplete(text) {
			text, err = r.addLine(text)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

var (
	exitCommand   = lazy.MustCompile(`(?i)^(\.?exit|\.?quit|\\q)$`)
	helpCommand   = lazy.MustCompile(`(?i)^(\.?help|\\[h?]|\?)(\s|$)`)
	tablesCommand = lazy.MustCompile(`(?i)^(\.?tables|\.table|\\d[tv]?\+?)$`)
	schemaCommand = lazy.MustCompile(`(?i)^(?:\.schema|\.columns|\\d\+?)(?:\s+(\w+))?$`)
	otherCommand  = lazy.MustCompile(`^[.\\]\S+`)
)

// addLine returns the statement so far with one more line.
func (r *reader) addLine(text string) (string, error) {
	line, err := r.prompt(r.promptAfter(text))
	if err != nil {
		return "", err
	}
	command := strings.Trim(line, " \t;")
	switch {
	case exitCommand.MatchString(command) && unclosed(text) == "":
		return "", io.EOF
	case text != "":
		return text + "\n" + line, nil
	case helpCommand.MatchString(command):
		r.log.Print(help())
	case tablesCommand.MatchString(command):
		return "show tables;", nil
	case schemaCommand.MatchString(command):
		return "describe " + cmp.Or(schemaCommand.FindStringSubmatch(command)[1], "results") + ";", nil
	case otherCommand.MatchString(command):
		r.log.Notef("there is no command %s here; help lists them", otherCommand.FindString(command))
	default:
		return strings.TrimLeft(line, " \t"), nil
	}
	return "", nil
}

func (r *reader) promptAfter(text string) string {
	if text == "" {
		return "perfdb> "
	}
	if !r.explained {
		r.explained = true
		r.log.Line(view.Faint, "The statement runs once it ends with ; and Ctrl-C drops it.")
	}
	return "needs " + cmp.Or(unclosed(text), ";") + "> "
}

func help() view.Blocks {
	table := view.Table{Columns: []view.Column{{Whole: true}, {}}}
	table.Add(`.tables, \d`, "list the tables")
	table.Add(`.schema TABLE, \d TABLE`, "list a table's columns; without a name, those of results")
	table.Add(`exit, \q, Ctrl-D`, "leave")
	table.Add("Tab", "complete a table or a column")
	table.Add("Ctrl-C", "drop the statement, or cancel it while it runs")
	var out view.Blocks
	out.Table(table)
	out.Paragraph(view.Plain, "Anything else is SQL, and runs once it ends with a semicolon:")
	out.Code("sql", "  select name, concurrency, output_tok_s, ttft_p99_ms from points limit 10;")
	return out
}

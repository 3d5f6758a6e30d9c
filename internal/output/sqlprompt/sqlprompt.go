// Package sqlprompt reads SQL statements at a terminal, with editing, history and completion.
package sqlprompt

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/peterh/liner"

	"perfdb/internal/output/render"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// Run hands each statement to answer, until the input ends. Ctrl-C cancels only
// the statement; SIGTERM and SIGHUP end the prompt with context.Canceled.
func Run(ctx context.Context, history string, log *render.Output, answer func(ctx context.Context, statement string)) error {
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	editor := liner.NewLiner()
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(completeSQL)
	if text, err := os.ReadFile(history); err == nil {
		_, _ = editor.ReadHistory(bytes.NewReader(text)) // losing the history is no reason to stop
	}
	log.Notef("End a statement with ; to run it. .tables lists the tables, help says more, and exit leaves.")
	in := &reader{prompt: editor.Prompt, log: log}
	for {
		text, err := in.next(ctx)
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		remember(editor, history, text)
		answering, stop := signal.NotifyContext(ctx, os.Interrupt)
		answer(answering, text)
		stop()
	}
}

// A string, a quoted name or a comment.
var sqlSpan = lazy.MustCompile(`'[^']*'|"[^"]*"|--.*|(?s:/\*.*?\*/)`)

// isComplete reports whether a semicolon ends the text, outside quotes and comments.
func isComplete(text string) bool {
	return strings.HasSuffix(codeOf(text), ";") && unclosed(text) == ""
}

func codeOf(text string) string {
	return strings.TrimSpace(sqlSpan.ReplaceAllString(withoutComments(text), "x"))
}

var opening = lazy.MustCompile(`['"]|/\*`)

// unclosed returns what would end the quote or comment in which the text ends, or "".
func unclosed(text string) string {
	mark := opening.FindString(codeOf(text))
	if mark == "/*" {
		return "*/"
	}
	return mark
}

func withoutComments(text string) string {
	return sqlSpan.ReplaceAllStringFunc(text, func(span string) string {
		if span[0] == '-' || span[0] == '/' {
			return " "
		}
		return span
	})
}

// HistoryFile returns where earlier statements are kept.
func HistoryFile(getenv func(string) string) string {
	state := getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		state = filepath.Join("/", getenv("HOME"), ".local", "state")
	}
	return filepath.Join(state, "perfdb", "sql_history")
}

// remember adds a statement to the history as one line, unless it may hold a secret.
func remember(editor *liner.State, path, text string) {
	if secret.Redact(text) != text || strings.Contains(strings.ToLower(text), "secret") {
		return
	}
	// On one line, a comment would hide the rest.
	editor.AppendHistory(strings.ReplaceAll(withoutComments(text), "\n", " "))
	var lines bytes.Buffer
	if _, err := editor.WriteHistory(&lines); err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = renameio.WriteFile(path, lines.Bytes(), 0o600) // losing the history is no reason to stop
	}
}

var (
	lastWord         = lazy.MustCompile(`\w*$`)
	wordsBeforeTable = []string{"from", "join", "describe", "summarize"}
)

// completeSQL offers tables after FROM or JOIN, and columns elsewhere.
func completeSQL(line string, position int) (head string, completions []string, tail string) {
	head, tail = string([]rune(line)[:position]), string([]rune(line)[position:])
	typed := lastWord.FindString(head)
	head = strings.TrimSuffix(head, typed)
	names := slices.Concat(schema.Results.Names(), schema.Requests.Names(), schema.Samples.Names(), schema.Probes.Names())
	before := strings.Fields(strings.ToLower(head))
	if len(before) > 0 && slices.Contains(wordsBeforeTable, before[len(before)-1]) {
		names = []string{
			schema.Results.Name, "runs", "points", schema.Requests.Name, schema.Samples.Name, schema.Probes.Name, "compare(",
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, strings.ToLower(typed)) })
	slices.Sort(names)
	return head, slices.Compact(names), tail
}

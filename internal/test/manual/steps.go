package manual

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"perfdb/internal/text/shell"
)

// A Step is one command that a reader types.
type Step struct {
	Line     int
	Command  string
	Shown    string // the part of its output that the page shows
	ExitCode int
	InCI     bool // it needs the checkout, so a script in .ci runs it
}

// Steps returns all that a page asks of its reader. Each block must be one of these:
//
//	```sh           commands that succeed
//	```sh ci        commands that a script in .ci has, word for word
//	```console      commands after "$ ", with output; "$ echo $?" shows an exit code other than 0
//	```yaml NAME    a file to save under that name, in any language
func Steps(text string) ([]Step, error) {
	blocks, _, err := split(text)
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, b := range blocks {
		more, err := b.steps()
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", b.line, err)
		}
		steps = append(steps, more...)
	}
	return steps, nil
}

func (b block) steps() ([]Step, error) {
	text := strings.Join(b.lines, "\n")
	switch info := strings.Join(b.info, " "); {
	case info == "sh" || info == "sh ci":
		return statements(text, b.line, info == "sh ci")
	case info == "console":
		return b.session()
	case len(b.info) == 2:
		save := fmt.Sprintf("cat >%s <<'END OF FILE'\n%s\nEND OF FILE", shell.Quote(b.info[1]), text)
		return []Step{{Line: b.line, Command: save}}, nil
	}
	return nil, errors.New("the block cannot be followed; mark it sh or console, or give it a language and a file name")
}

func statements(script string, firstLine int, inCI bool) ([]Step, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, statement := range file.Stmts {
		steps = append(steps, Step{
			Line:    firstLine + int(statement.Pos().Line()),
			Command: script[statement.Pos().Offset():statement.End().Offset()],
			InCI:    inCI,
		})
	}
	return steps, nil
}

func (b block) session() ([]Step, error) {
	var steps []Step
	for i := 0; i < len(b.lines); i++ {
		command, isCommand := strings.CutPrefix(b.lines[i], "$ ")
		if isCommand && command != "echo $?" {
			steps = append(steps, Step{Line: b.line + 1 + i, Command: command})
			continue
		}
		if len(steps) == 0 {
			return nil, errors.New("the block does not begin with a command")
		}
		last := &steps[len(steps)-1]
		switch {
		case isCommand:
			i++
			if i == len(b.lines) {
				return nil, errors.New("echo $? shows no exit code")
			}
			code, err := strconv.Atoi(b.lines[i])
			if err != nil {
				return nil, fmt.Errorf("echo $? shows no exit code: %w", err)
			}
			last.ExitCode = code
		case strings.HasSuffix(last.Command, `\`):
			last.Command += "\n" + b.lines[i]
		default:
			last.Shown += b.lines[i] + "\n"
		}
	}
	return steps, nil
}

package launch

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"perfdb/internal/text/lazy"
)

var (
	// What editors and web pages put in the place of plain characters.
	typography = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u200b", "", "\u00a0", " ",
		"“", `"`, "”", `"`, "‘", "'", "’", "'", " —", " --", " –", " --")
	fence      = lazy.MustCompile("(?m)^[ \t]*(```|~~~)([a-z-]*[ \t]*$)?|```[ \t]*$")
	inlineCode = lazy.MustCompile("^`([^`]+)`$")
	prompt     = lazy.MustCompile(`(?m)^[ \t]*(\([\w.-]+\) )?([$%❯>]|\[?[\w.-]+@[\w.-]+[: ][^\n$#]*[$#]) +`)
	// A blank or a comment after the backslash would end the command early.
	continuation = lazy.MustCompile(`\\([ \t]+(#.*)?)?\n([ \t]*(#.*)?\n)*`)
	flattened    = lazy.MustCompile(` \\ +(-)`)
	flagLine     = lazy.MustCompile(`^\s*--?[A-Za-z]`)
	placeholder  = lazy.MustCompile(`<([A-Za-z](?:[\w ./-]*\w)?)>`)
	escape       = lazy.MustCompile(`(?s)\\(.)`)
	quoteEscape  = lazy.MustCompile("\\\\([$`\"\\\\])")
	// Private-use characters carry a placeholder's brackets past the shell parser.
	unmask = strings.NewReplacer("\ue000", "<", "\ue001", ">")
)

// tidy removes what pasting adds to a command.
func tidy(text string) string {
	text = typography.Replace(strings.ToValidUTF8(text, "\ufffd"))
	text = strings.TrimSpace(fence.ReplaceAllString(text, ""))
	text = inlineCode.ReplaceAllString(text, "$1")
	text = prompt.ReplaceAllString(text, "")
	text = continuation.ReplaceAllString(text, "\\\n")
	text = flattened.ReplaceAllString(text, " $1")
	return strings.TrimSpace(strings.TrimSuffix(text, `\`))
}

// joinFlagLines restores lost backslashes: no command starts with a flag.
func joinFlagLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range len(lines) - 1 {
		if flagLine.MatchString(lines[i+1]) && !strings.HasSuffix(lines[i], `\`) {
			lines[i], _, _ = strings.Cut(" "+lines[i], " #")
			lines[i] += ` \`
		}
	}
	return strings.Join(lines, "\n")
}

// A script follows the variables that shell text sets and collects its commands.
type script struct {
	source   string
	values   map[string]string
	exported map[string]bool
	budget   int // bytes that variables may still expand to
	calls    []call
	files    map[string]string // that it writes from here-documents, by path
	before   map[string]saved  // the variables that the current branch has changed; nil outside any

	servers    []call // those that parse took for a server
	configFile string // of the server that it found

	keepsDefaults bool     // as in the first release: ${NAME:-default} stays as written, and every branch runs
	defaults      []string // otherwise, the variables that were taken at theirs
}

func newScript(env map[string]string) *script {
	s := &script{values: cloneEnv(env), exported: map[string]bool{}, files: map[string]string{}, budget: maxText}
	for name := range env {
		s.exported[name] = true
	}
	return s
}

type call struct {
	words    []string
	env      map[string]string
	defaults []string // taken up to here
}

func parseScript(text string, env map[string]string) (Command, error) {
	return newScript(env).parse(text)
}

func (s *script) parse(text string) (Command, error) {
	if err := s.read(text); err != nil {
		return Command{}, err
	}
	return s.choose()
}

func (s *script) read(text string) error {
	text = placeholder.ReplaceAllString(text, "\ue000$1\ue001")
	s.source = joinFlagLines(text)
	file, err := syntax.NewParser().Parse(strings.NewReader(s.source), "")
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok {
		return fmt.Errorf("line %d: %s; check its quotes and brackets", parseErr.Pos.Line(), parseErr.Text)
	} else if err != nil {
		return err
	}
	syntax.Walk(file, s.visit)
	return nil
}

func (s *script) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		s.noteFile(node.Redirs)
		return true
	case *syntax.DeclClause:
		for _, assign := range node.Args {
			if assign.Name != nil {
				s.assign(assign)
				s.exported[assign.Name.Value] = s.exported[assign.Name.Value] || node.Variant.Value == "export"
			}
		}
	case *syntax.CallExpr:
		s.call(node)
	case *syntax.Subshell:
		if s.keepsDefaults {
			return true
		}
		values, exported := maps.Clone(s.values), maps.Clone(s.exported)
		s.run(node.Stmts)
		s.values, s.exported = values, exported
	default:
		return s.keepsDefaults || !s.visitConditional(node)
	}
	return false
}

// noteFile keeps what `cat > FILE <<EOF` writes, which is how a job gives its server an options file.
func (s *script) noteFile(redirections []*syntax.Redirect) {
	var target, content *syntax.Word
	for _, redirection := range redirections {
		if redirection.Hdoc != nil {
			content = redirection.Hdoc
		} else if redirection.Op == syntax.RdrOut && redirection.N == nil {
			target = redirection.Word
		}
	}
	if target != nil && content != nil {
		s.files[s.expand(target)] = unmask.Replace(s.expandParts(content.Parts, true))
	}
}

func (s *script) assign(assign *syntax.Assign) {
	if assign.Naked {
		return
	}
	value := s.value(assign)
	if assign.Append {
		value = s.values[assign.Name.Value] + value
	}
	s.set(assign.Name.Value, saved{value, true})
}

// value ends each element of an array with NUL, which separates words.
func (s *script) value(assign *syntax.Assign) string {
	if assign.Array == nil {
		return strings.ReplaceAll(s.expand(assign.Value), "\x00", " ")
	}
	var elements strings.Builder
	for _, element := range assign.Array.Elems {
		elements.WriteString(s.expand(element.Value) + "\x00")
	}
	return elements.String()
}

func (s *script) call(node *syntax.CallExpr) {
	if len(node.Args) == 0 {
		for _, assign := range node.Assigns {
			s.assign(assign)
		}
		return
	}
	next := call{env: map[string]string{}}
	for name, exported := range s.exported {
		if value, set := s.values[name]; set && exported {
			next.env[name] = value
		}
	}
	for _, assign := range node.Assigns {
		next.env[assign.Name.Value] = s.value(assign)
	}
	for _, word := range node.Args {
		next.words = append(next.words, strings.FieldsFunc(s.expand(word), func(r rune) bool { return r == 0 })...)
	}
	if len(next.words) > 0 && next.words[0] == "unset" {
		for _, name := range next.words[1:] {
			s.set(name, saved{})
		}
	}
	if len(next.words) > 1 && next.words[0] == "eval" {
		next.words = Split(strings.Join(next.words[1:], " "))
	}
	next.defaults = s.defaults
	s.calls = append(s.calls, next)
}

// expand removes a word's quotes and fills in the variables that the text itself
// has set. Whatever else a shell would compute stays as it is written.
func (s *script) expand(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	// ps and logs print JSON without the quotes that protected it.
	text := s.text(word)
	if strings.HasPrefix(text, `{"`) || strings.HasSuffix(text, `":`) || strings.HasSuffix(text, `",`) ||
		strings.HasSuffix(text, `"}`) {
		return unmask.Replace(text)
	}
	return unmask.Replace(s.expandParts(word.Parts, false))
}

func (s *script) expandParts(parts []syntax.WordPart, quoted bool) string {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if quoted {
				out.WriteString(quoteEscape.ReplaceAllString(part.Value, "$1"))
			} else {
				out.WriteString(escape.ReplaceAllString(part.Value, "$1"))
			}
		case *syntax.SglQuoted:
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			out.WriteString(s.expandParts(part.Parts, true))
		case *syntax.ParamExp:
			out.WriteString(s.variable(part, quoted))
		default:
			out.WriteString(s.text(part))
		}
	}
	return out.String()
}

func (s *script) text(node syntax.Node) string {
	return s.source[node.Pos().Offset():min(int(node.End().Offset()), len(s.source))]
}

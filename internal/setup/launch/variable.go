package launch

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
)

// $NAME, ${NAME…}, $(NAME), $1, $@ or a command's output; and what a template or a recipe leaves to fill in.
var unresolved = lazy.MustCompile(`\$[\w{(@*]|^\x60.*\x60$|^\{\{|\{\{-? *\.\w|^\{\w+\}$|^<[A-Za-z][\w ./-]*>$`)

// Unresolved reports whether a value still holds a variable or a placeholder, and so is unknown.
func Unresolved(value string) bool {
	return value != secret.Redacted && unresolved.MatchString(value)
}

// Split cuts a line into words as a shell would, and leaves its variables as they are written.
func Split(line string) []string {
	s := newScript(nil)
	s.keepsDefaults = true
	s.source = line
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil { // an operator, such as &&, or an open quote
			return strings.Fields(line)
		}
		words = append(words, s.expand(word))
	}
	return words
}

// Environment reads variables written as NAME=value.
func Environment(assignments []string) map[string]string {
	env := map[string]string{}
	for _, assignment := range assignments {
		if name, value, ok := strings.Cut(assignment, "="); ok {
			env[name] = value
		}
	}
	return env
}

var splitWords = strings.NewReplacer(" ", "\x00", "\t", "\x00", "\n", "\x00")

// variable returns what a reference stands for, or else the reference as it is written.
func (s *script) variable(reference *syntax.ParamExp, quoted bool) string {
	value, known := s.lookUp(reference)
	if !known || len(value) > s.budget {
		return s.text(reference)
	}
	s.budget -= len(value)
	if quoted {
		return value
	}
	return splitWords.Replace(value)
}

func (s *script) lookUp(reference *syntax.ParamExp) (value string, known bool) {
	if reference.Param == nil {
		return "", false
	}
	name := reference.Param.Value
	value, set := s.values[name]
	text := s.text(reference)
	if reference.Short || text == "${"+name+"}" || text == "${"+name+"[@]}" {
		return value, set
	}
	if reference.Exp == nil || !strings.HasPrefix(text, "${"+name+reference.Exp.Op.String()) {
		return "", false
	}
	switch reference.Exp.Op {
	case syntax.DefaultUnsetOrNull, syntax.AssignUnsetOrNull, syntax.ErrorUnsetOrNull:
		set = value != ""
	case syntax.DefaultUnset, syntax.AssignUnset, syntax.ErrorUnset:
	default:
		return "", false
	}
	if set {
		return value, true
	}
	return s.takeDefault(name, reference.Exp)
}

// takeDefault leaves a secret's default where redaction will find it: beside its name.
func (s *script) takeDefault(name string, fallback *syntax.Expansion) (value string, known bool) {
	isRequired := fallback.Op == syntax.ErrorUnset || fallback.Op == syntax.ErrorUnsetOrNull
	if isRequired || s.keepsDefaults || secret.IsName(name) {
		return "", false
	}
	value = strings.ReplaceAll(s.expand(fallback.Word), "\x00", " ")
	if fallback.Op == syntax.AssignUnset || fallback.Op == syntax.AssignUnsetOrNull {
		s.set(name, saved{value, true})
	}
	const mostNamed = 100
	if len(s.defaults) < mostNamed && !slices.Contains(s.defaults, name) {
		s.defaults = append(s.defaults, name)
	}
	return value, true
}

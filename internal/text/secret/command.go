package secret

import (
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
)

var (
	unquote         = strings.NewReplacer(`"`, "", "'", "", `\`, "")
	variableDefault = lazy.MustCompile(`\$\{\w+:?[-=]([^}]+)\}`)
)

// AddEnvironment keeps the credentials among variables, given as NAME=value.
func (v *Values) AddEnvironment(environment []string) {
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		if RedactPair(name, value) == Redacted {
			v.Add(value)
			continue
		}
		for _, inside := range find(value) {
			v.Add(inside)
		}
	}
}

// AddCommand keeps what Redact hides in a shell command, and the values of the
// variables that stand there, as in --api-key $KEY. It runs nothing.
func (v *Values) AddCommand(command string, getenv func(name string) string) {
	for _, word := range find(command) {
		v.Add(word)
		v.Add(unquote.Replace(word))
		if strings.Contains(word, "$(") { // its variables only say where the secret is
			continue
		}
		for _, match := range reference.FindAllStringSubmatch(word, -1) {
			v.Add(getenv(match[1]))
		}
		for _, match := range variableDefault.FindAllStringSubmatch(word, -1) {
			v.Add(unquote.Replace(match[1]))
		}
	}
}

// find returns the secrets that a name or a place marks in a text, as they are written.
func find(text string) []string {
	var found []string
	redactor{onSecret: func(secret string) { found = append(found, secret) }}.redact(text)
	return slices.DeleteFunc(found, func(secret string) bool { return secret == Redacted })
}

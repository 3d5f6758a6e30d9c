package launch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/shell"
)

var (
	// What a process shows for a script, and for a module, in some environment of Python.
	interpretedScript = lazy.MustCompile(`^(?:\S*/)?[Pp]ython[\d.]*t? +\S*/(vllm|sglang|trtllm-serve) `)
	interpretedModule = lazy.MustCompile(`^/\S*/[Pp]ython[\d.]*t? +-m `)

	variableName = lazy.MustCompile(`^[A-Za-z_]\w*$`)
)

// Runnable returns a stored launch as someone on another machine would type it: without the
// path of its interpreter, and with those variables of env that the text does not set itself.
func Runnable(text string, env map[string]string) string {
	if text == "" {
		return ""
	}
	text = interpretedScript.ReplaceAllString(text, "$1 ")
	text = interpretedModule.ReplaceAllString(text, "python3 -m ")
	command, _ := Parse(text) // what cannot be read sets no variable
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if _, isSet := command.Env[name]; !isSet && variableName.MatchString(name) {
			settings = append(settings, name+"="+shell.Quote(env[name]))
		}
	}
	text = Pasteable(text)
	switch {
	case len(settings) == 0 || command.Image != "": // a container inherits no variable
		return text
	case strings.ContainsAny(strings.ReplaceAll(text, "\\\n", ""), "\n;&|"): // the server may not be the first command
		return "export " + strings.Join(settings, " ") + "\n" + text
	}
	return strings.Join(settings, " ") + " " + text
}

// Pasteable puts variables where secrets were taken out, since a shell reads the mark as two redirections.
func Pasteable(command string) string {
	for i := 1; strings.Contains(command, secret.Redacted); i++ {
		mark := secret.Redacted
		if at := strings.Index(command, mark); at > 0 && strings.HasPrefix(command[at-1:], "'"+mark+"'") {
			mark = "'" + mark + "'" // in which a variable would stay text
		}
		command = strings.Replace(command, mark, fmt.Sprintf("${SECRET_%d}", i), 1)
	}
	return command
}

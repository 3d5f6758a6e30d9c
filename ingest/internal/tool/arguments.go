package tool

import (
	"strconv"
	"strings"
	"time"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
)

// arguments are what a tool printed of its own settings.
type arguments map[string]string

var printedArgument = lazy.MustCompile(`(?:[(,] ?|config: )(\w+)=('[^']*'|[\w.]+)`)

// argumentsIn reads a line such as Namespace(model='m', num_prompts=100).
func argumentsIn(text string) arguments {
	found := arguments{}
	for _, match := range printedArgument.FindAllStringSubmatch(text, -1) {
		if match[2] != "None" {
			found[match[1]] = strings.Clone(strings.Trim(match[2], "'"))
		}
	}
	return found
}

// argumentsOf reads the members of an object that hold one value.
func argumentsOf(r *jsondoc.Value) arguments {
	found := arguments{}
	for name := range r.Rest() {
		found[name] = r.Text(name)
	}
	return found
}

const longestCommand = 16 << 10

var typedFlag = lazy.MustCompile(`(?:^|\s)--?([a-z][\w-]*)[ =]+["']?([^\s"'` + "`" + `-][^\s"'` + "`" + `]*)`)

// flagsIn reads a command's flags that have a value, under the names of Python's arguments.
func flagsIn(command string) arguments {
	found := arguments{}
	for _, match := range typedFlag.FindAllStringSubmatch(command, -1) {
		if !launch.Unresolved(match[2]) {
			found[strings.ReplaceAll(match[1], "-", "_")] = match[2]
		}
	}
	return found
}

// count returns the first of the names' values that is a whole number.
func (a arguments) count(names ...string) *int {
	for _, name := range names {
		if n, err := strconv.Atoi(a[name]); err == nil {
			return &n
		}
	}
	return nil
}

var timestampInPath = lazy.MustCompile(`(?:^|\D)(20\d{6}_\d{6})(?:$|\D)`)

// timeInPath reads the date with which a tool names its folder.
func timeInPath(path string) time.Time {
	match := timestampInPath.FindStringSubmatch(path)
	if match == nil {
		return time.Time{}
	}
	started, _ := time.Parse("20060102_150405", match[1]) // digits that are no date give none
	return started
}

package launch

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/text/compact"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/shell"
)

var optimization = lazy.MustCompile(`^-O=?(\d)$`)

// A flagSet collects one server's arguments.
type flagSet struct {
	engine string
	known  releases
	model  string
	values map[string]string
	dotted map[string]map[string]any // --x.a.b 1, by x
}

func newFlagSet(engine string) *flagSet {
	return &flagSet{engine: engine, known: vllmFlags(), values: map[string]string{}, dotted: map[string]map[string]any{}}
}

func parseFlags(engine string, args []string, env map[string]string) Command {
	return newFlagSet(engine).parse(args, env)
}

func (f *flagSet) parse(args []string, env map[string]string) Command {
	args = f.takeSubcommand(args)
	partial := false
	for len(args) > 0 {
		end := 1
		for end < len(args) && !shell.IsFlag(args[end]) {
			end++
		}
		words := f.withoutStrayVariables(args[:end])
		partial = partial || len(words) < end
		if shell.IsFlag(args[0]) {
			f.add(args[0], words[1:])
		} else {
			f.positional(words)
		}
		args = args[end:]
	}
	command := f.command(env)
	command.Partial = partial
	return command
}

// withoutStrayVariables takes a flag with the words after it, or the words before
// the first flag, and drops each variable that is neither a value nor the model.
func (f *flagSet) withoutStrayVariables(words []string) []string {
	expected := 0
	if shell.IsFlag(words[0]) {
		spelling, _, attached := strings.Cut(words[0], "=")
		name, negated := f.longName(spelling)
		switch {
		case f.isList(name):
			return words
		case attached || negated || f.known.isSwitch(name):
			expected = 1
		default:
			expected = 2
		}
	}
	if f.lacksModel() && !strings.HasPrefix(words[0]+"=", "--model=") {
		expected++
	}
	expected = min(expected, len(words))
	return slices.Concat(words[:expected], slices.DeleteFunc(slices.Clone(words[expected:]), func(word string) bool {
		return strings.HasPrefix(word, "$")
	}))
}

func (f *flagSet) command(env map[string]string) Command {
	for name, tree := range f.dotted {
		f.values[name] = compact.Text(tree)
	}
	model := cmp.Or(f.model, f.values["model"])
	delete(f.values, "model")
	return Command{Engine: f.engine, Model: model, Flags: f.values, Env: env}
}

func (f *flagSet) lacksModel() bool {
	return f.engine != "" && f.engine != Sim && f.model == "" && f.values["model"] == ""
}

func (f *flagSet) positional(words []string) {
	if len(words) > 0 && f.lacksModel() {
		f.model = words[0]
	}
}

// add takes a flag and the words up to the next one.
func (f *flagSet) add(word string, following []string) {
	if match := optimization.FindStringSubmatch(word); match != nil {
		word = "--optimization-level=" + match[1]
	}
	spelling, value, attached := strings.Cut(word, "=")
	spelling, keys, isDotted := strings.Cut(spelling, ".")
	if attached {
		following = slices.Concat([]string{value}, following)
	}
	name, negated := f.longName(spelling)
	count := f.valueCount(name, following)
	if negated && !attached {
		count = 0
	} else if attached {
		count = max(count, 1)
	}
	value = strings.Join(following[:count], " ")
	if spelling == "-O" && (isDotted || strings.HasPrefix(value, "{")) {
		name = "compilation-config" // what -O stood for at first
	}
	switch {
	case isDotted:
		f.setDotted(name, keys, value)
	case count == 0:
		f.values[name] = strconv.FormatBool(!negated)
	case negated:
		f.values[name] = strconv.FormatBool(strings.EqualFold(value, "false"))
	default:
		f.values[name] = canonicalValue(f.engine, name, value)
	}
	f.positional(following[count:])
}

// valueCount says how many of the words after a flag are its own. The rest can
// only be the model.
func (f *flagSet) valueCount(name string, following []string) int {
	switch {
	case len(following) == 0:
		return 0
	case name == "model":
		return 1
	case f.known.isSwitch(name) && !isBool(following[0]) && f.lacksModel():
		return 0
	case f.lacksModel() && !f.isList(name) && !strings.HasPrefix(following[0], "{"):
		return 1
	}
	return len(following)
}

// longName returns a flag's canonical name, and whether it was the --no- form.
func (f *flagSet) longName(spelling string) (name string, negated bool) {
	spelling = strings.ReplaceAll(spelling, "_", "-")
	if long := cmp.Or(engineAliases[f.engine][spelling], commonAliases[spelling]); long != "" {
		return long, false
	}
	name, negated = strings.CutPrefix(strings.TrimLeft(spelling, "-"), "no-")
	if f.engine != VLLM {
		return name, negated
	}
	if strings.HasPrefix(spelling, "--") {
		spelling = "--" + name
	}
	if flag, known := f.known.find(spelling); known {
		return flag.name, negated != flag.opposite
	}
	return name, negated
}

func (f *flagSet) isList(name string) bool {
	return slices.Contains(listFlags, name) || f.engine == VLLM && f.known.kind(name) == kindList
}

// setDotted stores --name.a.b value. A last key that ends in + appends to a list.
func (f *flagSet) setDotted(name, keys, value string) {
	if f.dotted[name] == nil {
		f.dotted[name] = map[string]any{}
	}
	tree := f.dotted[name]
	path := strings.Split(keys, ".")
	for _, key := range path[:len(path)-1] {
		branch, ok := tree[key].(map[string]any)
		if !ok {
			branch = map[string]any{}
			tree[key] = branch
		}
		tree = branch
	}
	key, appends := strings.CutSuffix(path[len(path)-1], "+")
	if !appends {
		tree[key] = dottedValue(value)
		return
	}
	list, _ := tree[key].([]any)
	for item := range strings.SplitSeq(value, ",") {
		list = append(list, item)
	}
	tree[key] = list
}
